package secrets

import "strings"

const (
	pemDashes = "-----"
	pemBegin  = pemDashes + "BEGIN"
	pemEnd    = pemDashes + "END"
)

// privateKey measures the PEM, OpenSSH or PGP private key that a text begins with, or gives zero.
// Its lines may be joined, quoted or escaped, and its end may be cut off. A first line with no
// key under it is only talk of one.
func privateKey(text string) int {
	// In bytes: what may stand between two lines, and before the first if the key has headers.
	const lineGap, headerGap = 24, 200
	at := boundary(text, pemBegin)
	if at == 0 {
		return 0
	}
	body, _, _ := strings.Cut(text[at:], pemDashes)
	gap := lineGap
	if strings.Contains(head(body, lineGap), ": ") {
		gap = headerGap
	}
	end := keyLine(body, gap)
	if end == 0 {
		return 0
	}
	if n := boundary(text[at+len(body):], pemEnd); n > 0 {
		return at + len(body) + n
	}
	for n := end; n > 0; end += n {
		n = keyLine(body[end:], lineGap)
	}
	return at + end
}

// boundary measures the first or last line of a private key at the start of a text, or gives zero.
func boundary(text, opening string) int {
	rest, opened := strings.CutPrefix(head(text, 64), opening)
	label, _, closed := strings.Cut(rest, pemDashes)
	if !opened || !closed || !strings.Contains(label, " PRIVATE KEY") {
		return 0
	}
	return len(opening) + len(label) + len(pemDashes)
}

// keyLine gives the end of a line of base64 that begins within gap bytes, or zero.
func keyLine(text string, gap int) int {
	const shortestLine = 20
	for at := 0; at <= gap && at < len(text); at++ {
		n := span(text[at:], base64)
		// A commit's hash has no capitals.
		if n >= shortestLine && span(text[at:], base64&^upper) < n {
			return at + n
		}
		at += n
	}
	return 0
}
