// Package redact finds what a redaction is to take out, in texts and in files.
package redact

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/secrets"
)

const (
	// shortest, in characters, keeps a slip from replacing a common word for good.
	shortest = 8
	// longest, in bytes, is more than any key has.
	longest = 64 << 10
	// deepest is how often a text may have been escaped: pasted as JSON, and then stored as JSON.
	deepest = 2
)

// Target is a text, or else every credential of a well-known shape. A line of the text may end in
// LF or CRLF.
type Target struct{ text string }

// NewTarget checks what a caller asks for. No error holds the text.
func NewTarget(text string, detect bool) (Target, error) {
	var err *commands.Error
	switch {
	case detect && text != "":
		err = commands.Invalid.Errorf("a redaction takes a text or detects credentials, not both").
			WithHint("Do one after the other.")
	case detect:
	case utf8.RuneCountInString(text) < shortest:
		err = commands.Invalid.Errorf("the text to redact must have at least %d characters", shortest).
			WithHint("Give it with some of the words around it.")
	case len(text) > longest:
		err = commands.TooLarge.Errorf("the text to redact has %d bytes, and the limit is 64 KiB", len(text)).
			WithHint("Redact it in parts.")
	case strings.Contains(secrets.Redacted, text):
		err = commands.Invalid.Errorf("that text is part of what a redaction leaves").
			WithHint("Give the secret itself.")
	}
	if err != nil {
		return Target{}, err
	}
	return Target{strings.ReplaceAll(text, "\r\n", "\n")}, nil
}

// Find gives the places of the target in a text, in order. They do not overlap.
func (t Target) Find(in string) []secrets.Match {
	if t.text == "" {
		return secrets.Find(in)
	}
	firstLine, _, _ := strings.Cut(t.text, "\n")
	if !strings.Contains(in, `\`) && !strings.Contains(in, firstLine) {
		return nil
	}
	var found []secrets.Match
	for at := 0; at < len(in); at++ {
		if in[at] != t.text[0] && in[at] != '\\' {
			continue
		}
		if n := t.lengthAt(in[at:]); n > 0 {
			found = append(found, secrets.Match{Start: at, End: at + n})
			at += n - 1
		}
	}
	return found
}

// Replace gives a text with secrets.Redacted in each place of the target.
func (t Target) Replace(in string) string { return secrets.Replace(in, t.Find(in)) }

// lengthAt measures the target at the start of a text, as it is or escaped for JSON, or gives zero.
func (t Target) lengthAt(in string) (n int) {
	for depth := 0; depth <= deepest && n == 0; depth++ {
		for _, want := range t.text {
			got, size := unescape(in[n:], depth)
			if got == '\r' && want == '\n' {
				n += size
				got, size = unescape(in[n:], depth)
			}
			if got != want || size == 0 {
				n = 0
				break
			}
			n += size
		}
	}
	return n
}

// unescape reads one character of a text that was escaped depth times.
func unescape(in string, depth int) (_ rune, size int) {
	if depth == 0 {
		return utf8.DecodeRuneInString(in)
	}
	next := func() rune {
		r, n := unescape(in[size:], depth-1)
		size += n
		return r
	}
	unit := func() rune {
		code, err := strconv.ParseUint(string([]rune{next(), next(), next(), next()}), 16, 16)
		if err != nil {
			return utf8.RuneError
		}
		return rune(code)
	}
	r := next()
	if r != '\\' {
		return r, size
	}
	if r = next(); r != 'u' {
		return cmp.Or(control(r), r), size
	}
	if r = unit(); utf16.IsSurrogate(r) {
		_, _ = next(), next() // the \u of its second half
		r = utf16.DecodeRune(r, unit())
	}
	return r, size
}

// control gives the character that a letter after a backslash stands for, or zero.
func control(letter rune) rune {
	if i := strings.IndexRune("bfnrt", letter); i >= 0 {
		return rune("\b\f\n\r\t"[i])
	}
	return 0
}
