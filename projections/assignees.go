package projections

import "iter"

// Assignees yields the names to which a ready task is assigned, as of the list's Time.
func (l *List) Assignees() iter.Seq[string] {
	return func(yield func(string) bool) {
		l.queue.byOwner.numbers.Scan(func(name string, _ uint32) bool {
			for range l.queue.byOwner.from(name, 0) {
				return name == "" || yield(name)
			}
			return true
		})
	}
}
