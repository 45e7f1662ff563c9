// Package phrase shortens and counts things for people to read. It is pure, so
// that the rules and the queries can word their messages as the interfaces do.
package phrase

import (
	"fmt"
	"time"

	"github.com/taskledger/taskledger/internal/secrets"
)

// Clip cuts text to at most n characters, of which the last is then "…". It cuts before a
// credential and not through it, since half of one would not be known for masking.
func Clip(text string, n int) string {
	if fmt.Sprintf("%.*s", n, text) == text {
		return text
	}
	kept := fmt.Sprintf("%.*s", n-1, text)
	for _, secret := range secrets.Find(text) {
		if secret.Start < len(kept) && len(kept) < secret.End {
			kept = kept[:secret.Start]
		}
	}
	return kept + "…"
}

// Count gives "1 task" or "3 tasks".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span gives a duration as a person would: "3 hours".
func Span(d time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"day", 24 * time.Hour}, {"hour", time.Hour}, {"minute", time.Minute}} {
		if d >= 2*unit.size {
			return Count(int(d.Round(unit.size)/unit.size), unit.name)
		}
	}
	if d < time.Second {
		return "less than a second"
	}
	return Count(int(d/time.Second), "second")
}
