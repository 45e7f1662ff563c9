package commands

import (
	"slices"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Delete takes a task out of its list. It stops blocking others, and its ID
// and history stay.
type Delete struct {
	ID projections.Ref `json:"id"`
	// Cascade also deletes the unfinished tasks below it.
	Cascade bool `json:"cascade,omitempty"`
	Authority
}

// Decide implements Command.
func (c Delete) Decide(d *Draft) error {
	task, err := d.Find(c.ID)
	if err != nil {
		return err
	}
	return c.remove(d, task)
}

func (c Delete) remove(d *Draft, task *projections.Task) error {
	if task.Status == projections.Deleted {
		return nil
	}
	if c.lost(task) && task.Token != c.Claim {
		return errClaimLost(task, c.Claim, false)
	}
	doomed := []*projections.Task{task}
	var below []events.TaskID
	for descendant := range d.List().Descendants(task.ID) {
		if descendant.Status.Open() {
			doomed, below = append(doomed, descendant), append(below, descendant.ID)
		}
	}
	if len(below) > 0 && !c.Cascade {
		return NotEmpty.Errorf("%s has unfinished subtasks: %s", task.ID, JoinIDs(below, ", ")).
			WithFacts(refusal.Facts{
				Kind: refusal.HasSubtasks, Task: task.ID, Blockers: below[:min(len(below), refusal.MaxBlockers)],
			})
	}
	for _, next := range slices.Backward(doomed) {
		if err := d.checkMayDelete(next); err != nil {
			return err
		}
		if isOpenApproval(next) {
			if err := d.NeedAdmin("deleting an approval"); err != nil {
				return err
			}
			d.reject(next, "it was deleted")
		}
		deleted := &events.Deleted{}
		if next.Status == projections.InProgress {
			authority := c.Authority
			if next != task {
				authority.Claim = 0 // the token is for the named task alone
			}
			var err error
			deleted.Forced, err = authority.checkOwner(next, d.Env)
			if err != nil {
				return err
			}
		}
		d.Emit(next.ID, deleted)
	}
	return nil
}

// Reply gives the task.
func (c Delete) Reply(o Outcome) (projections.View, error) { return o.viewOf(c.ID) }
