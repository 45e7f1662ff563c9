package dispatch

import "sync"

// recent is a map that keeps at least its last limit entries, and at most twice
// as many. It is safe for concurrent use.
type recent[K comparable, V any] struct {
	limit int

	mu           sync.Mutex
	newer, older map[K]V
}

// get gives the zero V if there is no entry.
func (r *recent[K, V]) get(key K) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value, ok := r.newer[key]; ok {
		return value
	}
	return r.older[key]
}

func (r *recent[K, V]) set(key K, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) >= r.limit {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = value
}

// edit replaces each value with what change gives for it.
func (r *recent[K, V]) edit(change func(K, V) V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entries := range []map[K]V{r.newer, r.older} {
		for key, value := range entries {
			entries[key] = change(key, value)
		}
	}
}
