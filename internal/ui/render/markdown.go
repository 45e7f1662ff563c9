package render

import (
	"strings"
	"unicode"
)

// Markdown puts text on one line of Markdown, where it stays text. Each word that
// could be taken for more becomes a code span: a backslash would not keep GitHub or a
// chat from making a link, a mention or an issue reference of it.
func Markdown(text string) string {
	var pieces []piece
	for _, word := range splitWords(Line(text)) {
		next := pieceOf(word)
		if n := len(pieces); n > 0 && pieces[n-1].runsInto(next) {
			pieces[n-1].core, pieces[n-1].closing = pieces[n-1].core+" "+next.core, next.closing
		} else {
			pieces = append(pieces, next)
		}
	}
	words := make([]string, len(pieces))
	for i, p := range pieces {
		if p.code {
			p.core = Code(p.core)
		}
		words[i] = p.opening + p.core + p.closing
	}
	return strings.Join(words, " ")
}

// piece is a word, or several that share a code span, between a sentence's punctuation.
type piece struct {
	opening, core, closing string
	// code says that the core is set as code, and meant that it came between backticks.
	code, meant bool
}

// ownEnds maps a mark that may end a word to the one that makes it part of that word: $(id), &amp; and :+1:.
var ownEnds = map[byte]string{')': "(", ';': "&", ':': ":"}

func pieceOf(word string) piece {
	rest := strings.TrimLeft(word, "(“")
	end := len(strings.TrimRight(rest, ")”.,:;?!"))
	if end < len(rest) {
		start, paired := ownEnds[rest[end]]
		if paired && strings.Contains(rest[:end], start) && !strings.HasSuffix(rest[:end], "`") {
			end++
		}
	}
	p := piece{opening: word[:len(word)-len(rest)], core: rest[:end], closing: rest[end:], code: !isPlain(rest[:end])}
	if inner := strings.Trim(p.core, "`"); len(inner) == len(p.core)-2 && p.core == "`"+inner+"`" {
		p.core, p.meant = inner, true
	}
	return p
}

// runsInto reports whether two pieces share a code span, as the halves of a path with a space do.
func (p piece) runsInto(next piece) bool {
	return p.code && next.code && !p.meant && !next.meant && p.closing+next.opening == ""
}

// splitWords splits at spaces, but not between a pair of backticks.
func splitWords(text string) []string {
	paired, quoted := strings.Count(text, "`")%2 == 0, false
	var words []string
	for word := range strings.FieldsSeq(text) {
		if quoted {
			words[len(words)-1] += " " + word
		} else {
			words = append(words, word)
		}
		quoted = paired && quoted != (strings.Count(word, "`")%2 == 1)
	}
	return words
}

// isPlain reports whether a word is letters and digits, joined at most by single
// hyphens, underscores and apostrophes, and names no commit or issue.
func isPlain(word string) bool {
	const shortestCommit = 7
	lower := strings.ToLower(word)
	if strings.Contains(lower, "gh-") || len(word) >= shortestCommit && strings.Trim(lower, "0123456789abcdef") == "" {
		return false
	}
	if count := strings.TrimLeft(word, "+−"); count != "" && strings.Trim(count, "0123456789") == "" {
		return true
	}
	joins := false
	for _, r := range word {
		switch {
		case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
			joins = true
		case joins && strings.ContainsRune("-_'’", r):
			joins = false
		default:
			return false
		}
	}
	return joins || word == ""
}

// Code makes a Markdown code span of text, on one line.
func Code(text string) string {
	text = Line(text)
	longest, run := 0, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	if longest > 0 {
		text = " " + text + " "
	}
	return fence + text + fence
}
