package commands

import (
	"cmp"
	"fmt"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// PlaceholderLabel marks a task that stands in for one whose creation was lost.
const PlaceholderLabel = "lost"

const placeholderSubject = "(subject lost to damage)"

// Placeholder is the creation that a repair puts in place of a lost one.
func Placeholder() *events.Created {
	return &events.Created{
		Subject:     placeholderSubject,
		Priority:    DefaultPriority,
		Labels:      []string{PlaceholderLabel},
		Held:        true,
		Description: "The event that created this task was lost. Give it its text again, then unhold it.",
	}
}

// MarkStrays is what a repair records about the creations of a command whose end was lost.
// If that was an import, nothing else says where its tasks came from, and the next import
// would bring them all again.
func MarkStrays(creations []events.Event) *events.Marked {
	marked := &events.Marked{Marks: map[string][]byte{}}
	for _, e := range creations {
		stray := mark{id: e.Task}
		marked.Marks[strayKey(e.Data.(*events.Created).ExternalID)+e.Task.String()] = []byte(stray.encode())
	}
	return marked
}

func strayKey(externalID string) string { return fmt.Sprintf("stray %x ", digest(externalID)) }

// adoptStray takes up the task that the item became in an import whose record was lost, and
// reports whether there is one. What the source said then is unknown, so the ledger's values stay.
func (m *merger) adoptStray() bool {
	prefix := strayKey(m.item.ExternalID)
	for name, value := range m.known.Marks(prefix) {
		task := m.List().Task(markedTask(value))
		if task != nil && m.get(prefix+name) != "" && m.item.describes(task) {
			m.set(prefix+name, "")
			m.mark = readMark(value)
			return true
		}
	}
	return false
}

// describes goes by more than the external ID, which another source's task may have too.
func (item *Item) describes(task *projections.Task) bool {
	sameSubject := item.Subject != nil && *item.Subject == task.Subject
	sameBirth := item.ExternalID != "" && cmp.Or(item.CreatedAt, item.At) == task.CreatedAt
	return item.ExternalID == task.ExternalID && (sameSubject || sameBirth)
}
