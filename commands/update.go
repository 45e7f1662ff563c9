package commands

import (
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// Update changes a task, whole or not at all: first its fields, then its edges,
// its owner and a note, and last its status. A nil field stays as it is.
type Update struct {
	ID projections.Ref `json:"id"`
	Edit
	// Parent is the new parent, or "" for none.
	Parent          *projections.Ref  `json:"parent,omitempty"`
	AddBlockedBy    []projections.Ref `json:"addBlockedBy,omitempty"`
	AddBlocks       []projections.Ref `json:"addBlocks,omitempty"`
	RemoveBlockedBy []projections.Ref `json:"removeBlockedBy,omitempty"`
	RemoveBlocks    []projections.Ref `json:"removeBlocks,omitempty"`
	// Owner is the new owner, or "" for none. With a status of in_progress or
	// completed, it is the name under which a pending task is claimed. An MCP
	// connection that ends a claim gives it as the name of the subagent that does so.
	Owner  *string            `json:"owner,omitempty"`
	Note   string             `json:"note,omitempty"`
	Status projections.Status `json:"status,omitempty"`
	// Result goes with a status of completed.
	Result string `json:"result,omitempty"`
	// Terms go with a status of in_progress, but for Dead, which goes with any.
	Terms
	Authority

	// IfVersion, IfSubject and IfDescription fail with Stale unless the task
	// still has that version or text.
	IfVersion     *uint64 `json:"ifVersion,omitempty"`
	IfSubject     *string `json:"ifSubject,omitempty"`
	IfDescription *string `json:"ifDescription,omitempty"`
}

// Updated is a task after an update, and what its new status brought.
type Updated struct {
	Claimed
	Unblocked []events.TaskID `json:"unblocked,omitempty"`
}

// Decide implements Command.
func (c Update) Decide(d *Draft) error {
	task, err := d.Find(c.ID)
	if err != nil {
		return err
	}
	// Without its label or its hold, a question could be completed like any other task.
	if c.Status == projections.Completed || c.Held != nil && !*c.Held ||
		slices.ContainsFunc(c.RemoveLabels, isQuestionLabel) {
		if err := d.checkMayAnswer(task); err != nil {
			return err
		}
	}
	if d.isWorkersModel() && d.isWorkersTask(task) {
		// A model gives an owner to say who it is. As a handover, that would end the claim.
		c.Owner, c.Claim = nil, d.Under.Claim
	}
	return d.keepingResult(task, c.Result, func() error { return c.change(d, task) })
}

func isQuestionLabel(label string) bool { return strings.TrimSpace(label) == QuestionLabel }

func (c Update) change(d *Draft, task *projections.Task) error {
	switch {
	case c.Result != "" && c.Status != projections.Completed:
		return Invalid.Errorf("a result goes with the status completed").
			WithHint("Set that status, or add a note instead.")
	case c.Status == projections.Completed && c.late(task):
		return Complete{Result: c.Result, Authority: c.Authority}.finish(d, task, "")
	case task.Status == projections.Deleted && c.Status != projections.Deleted:
		return errDeleted(task)
	}
	if err := c.checkFresh(task); err != nil {
		return err
	}
	for _, step := range []func(*Draft, *projections.Task) error{
		c.takeOver, c.checkSubagent, c.edit, c.relink, c.reassign, c.note, c.transition,
	} {
		if err := step(d, d.List().Task(task.ID)); err != nil {
			return err
		}
	}
	if task.Status == projections.Deleted && len(d.Events) > 0 {
		return errDeleted(task)
	}
	return nil
}

func (c Update) checkFresh(task *projections.Task) error {
	changed := refusal.Facts{Kind: refusal.Changed, Task: task.ID}
	switch {
	case c.IfVersion != nil && *c.IfVersion != task.Version:
		return Stale.Errorf("%s is at version %d, not %d", task.ID, task.Version, *c.IfVersion).WithFacts(changed)
	case c.IfSubject != nil && !matches(*c.IfSubject, task.Subject):
		return Stale.Errorf("the subject of %s has changed since you read it", task.ID).WithFacts(changed)
	case c.IfDescription != nil && !matches(*c.IfDescription, task.Description):
		return Stale.Errorf("the description of %s has changed since you read it", task.ID).WithFacts(changed)
	}
	return nil
}

// takeOver lets a resumed conversation go on as if its connection had never died.
func (c Update) takeOver(d *Draft, task *projections.Task) error {
	switch {
	case c.Status == 0 || !c.abandoned(task, d.Env):
	case c.Status == projections.Pending:
		d.Emit(task.ID, release(task, events.ReasonReleased))
	default:
		d.Emit(task.ID, release(task, events.ReasonDisconnected))
	}
	return nil
}

// checkSubagent keeps apart the subagents of one connection, which has the tokens of all.
func (c Update) checkSubagent(d *Draft, task *projections.Task) error {
	ends := task.Claim != nil && c.Status != 0 && c.Status != projections.InProgress
	if !ends || d.Session == "" || c.Owner == nil || c.Force || c.lost(task) {
		return nil
	}
	if name := strings.TrimSpace(*c.Owner); name != "" && task.Owner != "" && name != task.Owner {
		return errNotOwner(task, phrase.Clip(name, events.MaxName))
	}
	return nil
}

// relink removes before it adds, so that one update can turn an edge round.
func (c Update) relink(d *Draft, task *projections.Task) error {
	unlink := func(blocked, blocker *projections.Task) error { return d.unlink(blocked, blocker, c.Authority) }
	if err := d.eachEdge(task.ID, c.RemoveBlockedBy, c.RemoveBlocks, unlink); err != nil {
		return err
	}
	if c.Parent != nil {
		approvals := d.approvalsOver(task)
		if err := d.move(task, *c.Parent); err != nil {
			return err
		}
		if err := d.keepBehind(task.ID, approvals); err != nil {
			return err
		}
	}
	return d.linkAll(task.ID, c.AddBlockedBy, c.AddBlocks)
}

func (c Update) reassign(d *Draft, task *projections.Task) error {
	// With a new status, the owner is the claimer's name or is set afterwards.
	if c.Owner == nil || c.Status != 0 {
		return nil
	}
	if task.Status == projections.InProgress && *c.Owner == "" {
		return Release{Authority: c.Authority}.giveBack(d, task)
	}
	return d.assign(task, *c.Owner, c.Authority)
}

func (c Update) note(d *Draft, _ *projections.Task) error {
	if c.Note == "" {
		return nil
	}
	return Note{ID: c.ID, Text: c.Note}.Decide(d)
}

func (c Update) transition(d *Draft, task *projections.Task) error {
	var owner string
	if c.Owner != nil {
		owner = *c.Owner
	}
	switch c.Status {
	case projections.InProgress:
		return Claim{Owner: owner, Terms: c.Terms, Force: c.Force}.take(d, task)
	case projections.Completed:
		return Complete{Result: c.Result, Authority: c.Authority}.finish(d, task, owner)
	case projections.Deleted:
		return Delete{Authority: c.Authority}.remove(d, task)
	case projections.Pending:
		if err := (Release{Authority: c.Authority}).giveBack(d, task); err != nil || c.Owner == nil {
			return err
		}
		return d.assign(d.List().Task(task.ID), owner, Authority{Force: c.Force})
	}
	return nil
}

// Reply gives the task.
func (c Update) Reply(o Outcome) (Updated, error) {
	view, err := o.viewOf(c.ID)
	switch {
	case err != nil:
		return Updated{}, err
	case c.Status == projections.InProgress:
		return Updated{Claimed: o.claimed(view.ID)}, nil
	}
	return Updated{Claimed: Claimed{View: view}, Unblocked: o.unblocked(view.ID)}, nil
}
