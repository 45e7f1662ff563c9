package commands

import (
	"encoding/json"

	"github.com/taskledger/taskledger/internal/field"
	"github.com/taskledger/taskledger/projections"
)

// Redo makes a new pending task with an old one's text, linked to it. Work is
// never reopened, so that the record of what was done stays true.
type Redo struct {
	ID projections.Ref `json:"id"`
	// From holds the text to use, such as that of an earlier point. Nil means
	// the task as it is now.
	From *Create `json:"from,omitempty"`
}

// CopyOf gives the fields that a redo takes over from a task.
func CopyOf(task projections.View) *Create {
	create := &Create{
		Subject: task.Subject, Description: task.Description,
		Priority: &task.Priority, Labels: task.Labels, Requires: task.Requires,
	}
	field.Copy(create.Texts(), task.Texts())
	_ = json.Unmarshal(task.Metadata, &create.Metadata) // a view's metadata is an object
	return create
}

// Decide implements Command.
func (c Redo) Decide(d *Draft) error {
	old, err := d.Find(c.ID)
	if err != nil {
		return err
	}
	list, from := d.List(), c.From
	if from == nil {
		from = CopyOf(list.View(old, projections.Clock{}))
	}
	created, err := from.Event(d.Now)
	if err != nil {
		return err
	}
	created.RedoOf = old.ID
	if parent := list.Task(old.Parent); parent != nil && parent.Status.Open() {
		created.Parent = parent.ID
	}
	id, err := d.create(created)
	if err != nil {
		return err
	}
	return d.keepBehind(id, d.approvalsOver(old))
}

// Reply gives the new task.
func (Redo) Reply(o Outcome) (projections.View, error) { return o.View(o.Events[0].Task), nil }
