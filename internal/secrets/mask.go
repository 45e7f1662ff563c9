package secrets

import (
	"slices"
	"strings"
	"sync"
)

// Mask gives a text with Redacted in the place of each credential.
func Mask(text string) string { return Replace(text, Find(text)) }

// Replace gives a text with Redacted in the place of each match.
func Replace(text string, found []Match) string {
	if len(found) == 0 {
		return text
	}
	var masked strings.Builder
	from := 0
	for _, match := range found {
		masked.WriteString(text[from:match.Start])
		masked.WriteString(Redacted)
		from = match.End
	}
	return masked.String() + text[from:]
}

// Kinds names the kinds of credential that were masked, each once.
type Kinds []string

// Mask is the function of that name, and adds to the kinds.
func (k *Kinds) Mask(text string) string {
	found := Find(text)
	for _, match := range found {
		k.Add(match.Kind)
	}
	return Replace(text, found)
}

// Add adds the kinds that are new.
func (k *Kinds) Add(kinds ...string) {
	for _, kind := range kinds {
		if !slices.Contains(*k, kind) {
			*k = append(*k, kind)
		}
	}
}

// Notice tells a caller what was done to their text.
func (k Kinds) Notice() string {
	return "A secret (" + strings.Join(k, ", ") + ") was stored as " + Redacted + "."
}

// Tally gathers kinds from calls on any goroutine.
type Tally struct {
	mu    sync.Mutex
	kinds Kinds
}

// Add adds the kinds that are new.
func (t *Tally) Add(kinds []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kinds.Add(kinds...)
}

// Kinds gives those so far, or nil.
func (t *Tally) Kinds() Kinds {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.kinds)
}
