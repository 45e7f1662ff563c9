package commands

import (
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// ApprovalLabel marks a question that is answered with a yes or a no. Text alone could be either.
const ApprovalLabel = "approval"

// AsksApproval reports whether a task with these labels is an approval.
func AsksApproval(labels []string) bool {
	return slices.Contains(labels, ApprovalLabel) && slices.Contains(labels, QuestionLabel)
}

func isOpenApproval(task *projections.Task) bool {
	return task.Status.Open() && AsksApproval(task.Labels)
}

// result checks that the answer suits its question, and gives the question's result.
func (c Answer) result(d *Draft, question *projections.Task) (string, error) {
	var check checker
	check.text("answer", c.Text)
	switch approval := AsksApproval(question.Labels); {
	case !approval && (c.Approve || c.Reject):
		return "", Invalid.Errorf("%s asks for an answer, not for approval", question.ID).
			WithFacts(refusal.Facts{Kind: refusal.Question, Paused: question.ID})
	case !approval:
		return check.required("answer", c.Text), check.err
	case c.Approve == c.Reject:
		return "", Invalid.Errorf("%s asks for approval, and has to be either approved or rejected", question.ID).
			WithFacts(refusal.Facts{Kind: refusal.Question, Paused: question.ID, Approval: true})
	}
	check.fail(d.NeedAdmin("answering an approval"))
	verdict := "Approved"
	if c.Reject {
		verdict = "Rejected"
	}
	return withReason(verdict, c.Text), check.err
}

func withReason(verdict, reason string) string {
	if strings.TrimSpace(reason) == "" {
		return verdict + "."
	}
	return verdict + ": " + reason
}

// reject holds the tasks that an approval blocks, which would be ready once it has ended.
func (d *Draft) reject(approval *projections.Task, reason string) {
	for _, task := range slices.Collect(d.List().Blocks(approval.ID)) {
		if !task.Status.Open() {
			continue
		}
		d.Emit(task.ID, &events.Noted{Text: withReason("Held, since "+approval.ID.String()+" was rejected", reason)})
		if !task.Held {
			d.Emit(task.ID, &events.Updated{Held: new(true)})
		}
	}
}

// checkPassable refuses a change that would let work get past an open approval, and reports whether it
// took force.
func (a Authority) checkPassable(task *projections.Task, change string) (forced bool, _ error) {
	switch {
	case !isOpenApproval(task):
		return false, nil
	case a.Force:
		return true, nil
	}
	return false, Blocked.Errorf("%s asks for approval, so %s only by force", task.ID, change).
		WithFacts(refusal.Facts{Kind: refusal.Question, Paused: task.ID, Approval: true})
}

// approvalsOver gives the open approvals that block a task, or one of the tasks above it.
func (d *Draft) approvalsOver(task *projections.Task) (approvals []events.TaskID) {
	list := d.List()
	for at := task; at != nil; at = list.Task(at.Parent) {
		for blocker := range list.BlockedBy(at.ID) {
			// A task passes on only the blockers that lie outside it.
			if isOpenApproval(blocker) && (at == task || !list.Within(blocker, at.ID)) {
				approvals = append(approvals, blocker.ID)
			}
		}
	}
	return approvals
}

// keepBehind makes a task that was copied or moved wait for those of the approvals that it has got past.
func (d *Draft) keepBehind(id events.TaskID, approvals []events.TaskID) error {
	if len(approvals) == 0 {
		return nil
	}
	kept := d.approvalsOver(d.List().Task(id))
	for _, approval := range approvals {
		if slices.Contains(kept, approval) {
			continue
		}
		if err := d.link(d.List().Task(id), d.List().Task(approval)); err != nil {
			return err
		}
	}
	return nil
}
