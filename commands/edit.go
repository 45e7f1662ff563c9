package commands

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/field"
	"github.com/taskledger/taskledger/projections"
)

func (c Update) edit(d *Draft, task *projections.Task) error {
	updated, changesFields, err := d.maskedEdit(c.Edit).compare(task, d.Now)
	switch {
	case err != nil || updated == nil:
		return err
	case task.Status == projections.Completed && changesFields:
		return errCompleted(task)
	case IsQuestion(task) && updated.Held != nil && !*updated.Held &&
		!slices.Contains(updated.RemoveLabels, QuestionLabel):
		return Blocked.Errorf("%s is a question, which is held so that no worker takes it", task.ID).
			WithFacts(refusal.Facts{
				Kind: refusal.QuestionStaysHeld, Task: task.ID, Approval: AsksApproval(task.Labels),
			})
	}
	switch {
	case slices.Contains(updated.RemoveLabels, QuestionLabel), slices.Contains(updated.RemoveLabels, ApprovalLabel):
		updated.Forced, err = c.checkPassable(task, "its labels can be removed")
	case updated.Subject != nil, updated.Description != nil:
		updated.Forced, err = c.checkPassable(task, "it can be reworded")
	}
	if err != nil {
		return err
	}
	d.Emit(task.ID, updated)
	return nil
}

// Event checks the edit and gives what it would change in task, or nil if that
// is nothing.
func (e Edit) Event(task *projections.Task, now events.Time) (*events.Updated, error) {
	updated, _, err := e.compare(task, now)
	return updated, err
}

// compare is Event, and also reports whether the change goes beyond labels and metadata.
func (e Edit) compare(task *projections.Task, now events.Time) (_ *events.Updated, changesFields bool, _ error) {
	var check comparison
	description := func(text string) string { return check.text("description", text) }
	updated := &events.Updated{
		Subject:     changed(&check, task.Subject, e.Subject, check.subject),
		Description: changed(&check, task.Description, e.Description, description),
		Priority:    changed(&check, int(task.Priority), e.Priority, check.priority),
		Requires:    changed(&check, task.Requires, e.Requires, check.requires),
		Held:        changed(&check, task.Held, e.Held, func(held bool) bool { return held }),
		NotBefore:   changed(&check, task.NotBefore, e.NotBefore, func(w When) events.Time { return w.resolve(now) }),
	}
	for i, text := range field.OfUpdated(updated) {
		line := func(text string) string { return check.line(field.Texts[i].Name, text, events.MaxSubject) }
		*text = changed(&check, *task.Texts()[i], *e.Texts()[i], line)
	}

	remove := check.labels(e.RemoveLabels)
	updated.AddLabels = slices.DeleteFunc(check.labels(e.AddLabels), func(label string) bool {
		return slices.Contains(task.Labels, label) || slices.Contains(remove, label)
	})
	updated.RemoveLabels = slices.DeleteFunc(
		remove,
		func(label string) bool { return !slices.Contains(task.Labels, label) },
	)
	if len(updated.AddLabels) > len(updated.RemoveLabels) {
		check.labels(slices.Concat(task.Labels, updated.AddLabels[len(updated.RemoveLabels):]))
	}

	if len(e.Metadata) > 0 {
		current := task.Metadata()
		updated.Metadata = check.metadata(e.Metadata)
		maps.DeleteFunc(updated.Metadata, func(key string, value json.RawMessage) bool {
			return bytes.Equal(current[key], value) || events.IsNull(value) && current[key] == nil
		})
		check.metadataSize(current.Merge(updated.Metadata))
	}

	differs := check.differs || len(updated.AddLabels)+len(updated.RemoveLabels)+len(updated.Metadata) > 0
	if check.err != nil || !differs {
		return nil, false, check.err
	}
	return updated, check.differs, nil
}

// comparison checks an edit's fields, and notes whether any differs from the task's.
type comparison struct {
	checker
	differs bool
}

// changed cleans a given value, and returns it unless it is the current one.
func changed[In any, T comparable](c *comparison, current T, given *In, clean func(In) T) *T {
	if given == nil {
		return nil
	}
	value := clean(*given)
	if value == current {
		return nil
	}
	c.differs = true
	return &value
}
