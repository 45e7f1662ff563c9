package access

import (
	"regexp"
	"strings"
	"sync"
)

// shape matches a token, and also one whose random part is cut short.
var shape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`tlk\.[\w-]+\.[\w-]+\.[A-Z0-9]+`)
})

// In reports whether a text holds a token, or the beginning of one's secret.
func In(text string) bool { return strings.Contains(text, "tlk.") && shape().MatchString(text) }

// Hide puts as many stars in the place of each token, or beginning of one, that In would find.
func Hide(text string) string {
	return shape().ReplaceAllStringFunc(text, func(token string) string { return strings.Repeat("*", len(token)) })
}
