package commands

import (
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

const (
	// maxDoublings keeps a backoff within about a thousand times its first length.
	maxDoublings = 10
	// maxWhy bounds the reason for a failure, in characters. A run's file has the rest.
	maxWhy = 4000
	// FailedPrefix begins the note of a failed attempt.
	FailedPrefix = "Attempt failed: "
)

// Join records that a model is at work under a worker's claim. An MCP server inside
// the worker's command sends it before its first tool call.
type Join struct {
	ID    projections.Ref `json:"id"`
	Claim uint64          `json:"claim"`
}

// Decide implements Command.
func (c Join) Decide(d *Draft) error {
	task, err := d.findHeld(c.ID, c.Claim)
	if err == nil && !task.Claim.Joined {
		d.Emit(task.ID, &events.Joined{})
	}
	return err
}

// Reply gives the task.
func (c Join) Reply(o Outcome) (projections.View, error) { return o.viewOf(c.ID) }

// Save records the commit that holds a task's submitted work.
type Save struct {
	ID    projections.Ref `json:"id"`
	Claim uint64          `json:"claim"`
	Work  events.Work     `json:"work"`
}

// Decide implements Command.
func (c Save) Decide(d *Draft) error {
	var check checker
	check.required("branch", check.line("branch", c.Work.Branch, maxPath))
	if !c.Work.NamesCommits() || c.Work.LandedOn != "" {
		check.fail(Invalid.Errorf("saved work needs a base and a commit, and has not landed yet").
			WithHint("Give both commits in full, as `git rev-parse` prints them."))
	}
	if check.err != nil {
		return check.err
	}
	task, err := d.findSubmitted(c.ID, c.Claim)
	if err == nil && (!task.HasSavedWork() || *task.Work != c.Work) {
		d.Emit(task.ID, &events.Saved{Work: c.Work})
	}
	return err
}

// Reply gives the task.
func (c Save) Reply(o Outcome) (projections.View, error) { return o.viewOf(c.ID) }

// Accept completes a submitted task, once its worker has checked and landed the work.
type Accept struct {
	ID    projections.Ref `json:"id"`
	Claim uint64          `json:"claim"`
	// LandedOn is the branch that the saved work has been merged into, if any.
	LandedOn string `json:"landedOn,omitempty"`
	// DryRun only renews the claim, and refuses if the task could not be completed.
	// A worker asks this just before it moves a branch, which it cannot take back.
	DryRun bool `json:"dryRun,omitempty"`
}

// Decide implements Command.
func (c Accept) Decide(d *Draft) error {
	var check checker
	check.line("branch", c.LandedOn, maxPath)
	if check.err != nil {
		return check.err
	}
	task, err := d.findSubmitted(c.ID, c.Claim)
	switch {
	case err != nil:
		return err
	case task.Claim.Isolated && !task.HasSavedWork():
		return Invalid.Errorf("the work of %s has not been saved", task.ID).WithHint("Use the operation save first.")
	case len(d.List().WaitingOn(task)) > 0:
		return errWaiting(d.List(), task)
	case task.Held && c.LandedOn == "": // a hold comes too late for work that has landed
		return errBlocked(d.List(), task, d.Now)
	}
	if err := d.checkProof(task); err != nil {
		return err
	}
	if c.DryRun {
		d.Renewed = append(d.Renewed, task.Token)
		return nil
	}
	d.AllowSecrets = true // the result was masked when it was submitted, unless its author chose not to
	completed := &events.Completed{Result: task.Result}
	if task.HasSavedWork() {
		completed.Work = new(*task.Work)
		completed.Work.Onto, completed.Work.LandedOn = "", c.LandedOn
	}
	d.Emit(task.ID, completed)
	return nil
}

// Reply gives the task and what it freed.
func (c Accept) Reply(o Outcome) (Done, error) { return Complete{ID: c.ID}.Reply(o) }

// Reject fails an attempt for a reason that its worker found, such as a conflict.
type Reject struct {
	ID    projections.Ref `json:"id"`
	Claim uint64          `json:"claim"`
	Why   string          `json:"why"`
	// Run, if set, is the run whose output shows more.
	Run events.RunID `json:"run,omitempty"`
	// Backoff is as in Settle.
	Backoff events.Duration `json:"backoff,omitempty"`
}

// Decide implements Command.
func (c Reject) Decide(d *Draft) error {
	var check checker
	check.required("reason", c.Why)
	if check.err != nil {
		return check.err
	}
	task, err := d.findHeld(c.ID, c.Claim)
	if err != nil {
		return err
	}
	return c.fail(d, task)
}

func (c Reject) fail(d *Draft, task *projections.Task) error {
	released := release(task, events.ReasonFailed)
	released.Why, released.Run = phrase.Clip(c.Why, maxWhy), c.Run
	if !released.Exhausted && c.Backoff > 0 {
		doublings := min(task.Failures, maxDoublings)
		released.RetryAt = d.Now.Add(min(c.Backoff.Std(), events.MaxDuration>>doublings) << doublings)
	}
	d.Emit(task.ID, &events.Noted{Text: FailedPrefix + released.Why})
	d.Emit(task.ID, released)
	return nil
}

// Reply gives the verdict.
func (c Reject) Reply(o Outcome) (Settled, error) {
	task, err := Find(o.List, c.ID)
	if err != nil {
		return Settled{}, err
	}
	return o.settled(task, c.Claim), nil
}

// findHeld returns a task that is in progress under the claim, or a refusal.
func (d *Draft) findHeld(ref projections.Ref, claim uint64) (*projections.Task, error) {
	task, err := d.Find(ref)
	switch {
	case err != nil:
		return nil, err
	case claim == 0:
		return nil, errNoToken(task)
	case Authority{Claim: claim}.lost(task):
		return nil, errClaimLost(task, claim, false)
	}
	return task, d.checkSameUser(task)
}

func (d *Draft) findSubmitted(ref projections.Ref, claim uint64) (*projections.Task, error) {
	task, err := d.findHeld(ref, claim)
	if err == nil && task.Submission == nil {
		return nil, Invalid.Errorf("%s has not been submitted", task.ID).WithHint("Settle its attempt first.")
	}
	return task, err
}

func errNoToken(task *projections.Task) error {
	return Invalid.Errorf("the token of the claim on %s is missing", task.ID).
		WithHint("Give the one that the claim gave.")
}
