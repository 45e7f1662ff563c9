// Package secrets knows the shapes of well-known credentials, and which of an event's texts
// may be replaced.
//
// The package is pure, and does no work at start-up.
package secrets

import "strings"

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// Match is a credential at text[Start:End].
type Match struct {
	Start, End int
	// Kind names it for people, such as "GitHub token".
	Kind string
}

// shortest is the length of the shortest credential that has a prefix.
const shortest = 20

// Find gives the credentials in a text, in order. They do not overlap.
func Find(text string) []Match {
	var found []Match
	for at := 0; at+shortest <= len(text); {
		// Most words are too short, and cost no more than this.
		end := at + span(text[at:], word|dot)
		if end-at < shortest && !strings.HasSuffix(text[at:end], pemBegin) {
			at = end + 1
			continue
		}
		for ; at < end; at++ {
			if match, ok := matchAt(text, at); ok {
				found = append(found, match)
				at = match.End - 1
			}
		}
	}
	return found
}

func matchAt(text string, at int) (Match, bool) {
	rest := text[at:]
	if strings.HasPrefix(rest, pemBegin) {
		n := privateKey(rest)
		return Match{at, at + n, "private key"}, n > 0
	}
	if !beginsWord(text, at) {
		return Match{}, false
	}
	for i := range shapes {
		shape := &shapes[i]
		if shape.prefix[0] != rest[0] || !strings.HasPrefix(rest, shape.prefix) {
			continue
		}
		if n := shape.length(rest[len(shape.prefix):]); n > 0 {
			return Match{at, at + len(shape.prefix) + n, shape.kind}, true
		}
	}
	from, to := awsSecretKey(rest)
	return Match{at + from, at + to, "AWS secret key"}, to > 0
}

// beginsWord keeps a prefix from matching in the middle of a hash or of base64. A word also
// begins after \n written out, a URL's %3D, and a terminal's colour.
func beginsWord(text string, at int) bool {
	switch {
	case at == 0, !alphanumeric.has(text[at-1]):
		return true
	case at >= 2 && text[at-2] == '\\', at >= 3 && text[at-3] == '%':
		return true
	case text[at-1] == 'm':
		return strings.HasSuffix(strings.TrimRight(text[:at-1], "0123456789;"), "\x1b[")
	}
	return false
}

// alphabet is a set of ASCII characters.
type alphabet uint8

const (
	digit alphabet = 1 << iota
	upper
	lower
	dash // - and _
	dot
	sign // +, / and =

	alphanumeric = digit | upper | lower
	word         = alphanumeric | dash
	base64       = alphanumeric | sign
)

func (a alphabet) has(c byte) bool {
	switch {
	case 'a' <= c && c <= 'z':
		return a&lower != 0
	case 'A' <= c && c <= 'Z':
		return a&upper != 0
	case '0' <= c && c <= '9':
		return a&digit != 0
	case c == '-', c == '_':
		return a&dash != 0
	case c == '.':
		return a&dot != 0
	}
	return a&sign != 0 && (c == '+' || c == '/' || c == '=')
}

// span counts the characters of an alphabet that a text begins with.
func span(text string, of alphabet) int {
	n := 0
	for n < len(text) && of.has(text[n]) {
		n++
	}
	return n
}

// head gives at most the first n bytes of a text.
func head(text string, n int) string { return text[:min(n, len(text))] }
