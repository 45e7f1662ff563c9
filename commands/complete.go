package commands

import (
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Complete finishes a task. A pending one is claimed and completed in one go. Under
// the claim of a worker that checks the work first, it submits the task instead.
type Complete struct {
	ID     projections.Ref `json:"id"`
	Result string          `json:"result,omitempty"`
	Authority
}

// Done is a completed task, and the tasks that became ready by it.
type Done struct {
	projections.View
	Unblocked []events.TaskID `json:"unblocked"`
}

// Decide implements Command.
func (c Complete) Decide(d *Draft) error {
	task, err := d.Find(c.ID)
	if err != nil {
		return err
	}
	if err := d.checkMayAnswer(task); err != nil {
		return err
	}
	return d.keepingResult(task, c.Result, func() error { return c.finish(d, task, "") })
}

// finish completes a task. A pending one is claimed under claimer's name.
func (c Complete) finish(d *Draft, task *projections.Task, claimer string) error {
	var check checker
	check.text("result", c.Result)
	if check.err != nil {
		return check.err
	}
	switch {
	case c.late(task) && c.Result != "":
		d.Emit(task.ID, &events.Noted{Text: c.Result, LostClaim: c.Claim})
		return nil // the reply is the refusal
	case c.late(task):
		return errClaimLost(task, c.Claim, false)
	case task.Status == projections.Deleted:
		return errDeleted(task)
	case task.Status == projections.Completed && (c.Result == "" || d.storedAs(c.Result, task.Result)):
		return nil
	case task.Status == projections.Completed:
		return errCompleted(task)
	}

	completed := &events.Completed{Result: c.Result}
	var err error
	if task.Status == projections.Pending {
		err = Claim{Owner: claimer, Force: c.Force}.take(d, task)
	} else {
		completed.Forced, err = c.checkOwner(task, d.Env)
		if err == nil && len(d.List().WaitingOn(task)) > 0 {
			err = errWaiting(d.List(), task)
		}
	}
	submits := task.Claim != nil && task.Claim.Submits() && !completed.Forced
	if err == nil && (!submits || !task.Claim.RunsRequires) {
		err = d.checkProof(task)
	}
	switch {
	case err != nil:
		return err
	case !submits:
		d.Emit(task.ID, completed)
	case task.Submission == nil, c.Result != "" && !d.storedAs(c.Result, task.Result):
		d.Emit(task.ID, &events.Submitted{Result: c.Result})
	}
	return nil
}

// Reply gives the task and what it freed.
func (c Complete) Reply(o Outcome) (Done, error) {
	view, err := o.viewOf(c.ID)
	if err != nil {
		return Done{}, err
	}
	return Done{View: view, Unblocked: o.unblocked(view.ID)}, nil
}

// unblocked lists what became ready if this command completed the task.
func (o Outcome) unblocked(id events.TaskID) []events.TaskID {
	if len(o.Events) == 0 || o.Events[len(o.Events)-1].Type != events.TaskCompleted {
		return []events.TaskID{}
	}
	return o.List.Unblocked(o.List.Task(id), o.Now)
}
