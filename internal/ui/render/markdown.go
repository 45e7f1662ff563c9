package render

import (
	"strings"
	"unicode"
)

// Markdown puts text on one line of Markdown, where it stays text. Each word that
// could be taken for more becomes a code span: a backslash would not keep GitHub or a
// chat from making a link, a mention or an issue reference of it.
func Markdown(text string) string {
	words := splitWords(Line(text))
	for i, word := range words {
		core := strings.TrimLeft(word, "(“")
		opening := word[:len(word)-len(core)]
		core = strings.TrimRight(core, ")”.,:;?!")
		if isPlain(core) {
			continue
		}
		closing := word[len(opening)+len(core):]
		if inner := strings.Trim(core, "`"); len(inner) == len(core)-2 && core == "`"+inner+"`" {
			core = inner // it was meant as code
		}
		words[i] = opening + Code(core) + closing
	}
	return strings.Join(words, " ")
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
