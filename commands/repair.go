package commands

import (
	"cmp"
	"slices"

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

// findStrays gives the tasks that an import may have made, though no mark says so: those of a command
// whose end was lost, and the placeholders. Without them the next import would bring all again.
func (im *importer) findStrays() []*projections.Task {
	strays := slices.Collect(im.known.Strays())
	if len(strays) == 0 {
		return nil
	}
	strays = slices.AppendSeq(strays, im.known.Select(projections.Filter{Label: PlaceholderLabel}, 0, im.Now))
	marked := map[events.TaskID]bool{}
	for _, value := range im.known.Marks("") {
		marked[markedTask(value)] = true
	}
	return slices.DeleteFunc(strays, func(task *projections.Task) bool { return marked[task.ID] })
}

// bring gives the item a task. Of a stray it is unknown what the source said, so the ledger's values stay.
func (m *merger) bring() error {
	strays := m.strays()
	for _, task := range strays {
		if !m.adopted[task.ID] && m.item.describes(task) {
			m.adopted[task.ID], m.mark = true, readMark("")
			m.id = task.ID
			return nil
		}
	}
	if err := m.create(); err != nil {
		return err
	}
	if i := slices.IndexFunc(strays, isPlaceholder); i >= 0 {
		m.warn("it may be the task that the placeholder %s stands for; if so, delete that", strays[i].ID)
	}
	return nil
}

func isPlaceholder(task *projections.Task) bool {
	return task.Subject == placeholderSubject && task.Status.Open()
}

// describes goes by more than the external ID, which another source's task may have too.
func (item *Item) describes(task *projections.Task) bool {
	sameSubject := item.Subject != nil && *item.Subject == task.Subject
	sameBirth := item.ExternalID != "" && cmp.Or(item.CreatedAt, item.At) == task.CreatedAt
	return item.ExternalID == task.ExternalID && (sameSubject || sameBirth)
}
