package projections

import "github.com/taskledger/taskledger/events"

// Attempts sums up the claims on a task that ended without completing it.
type Attempts struct {
	Ended int32
	// Returns counts those since the last unhold that left the task as ready as they
	// found it, with no outage or saved work to explain that.
	Returns int32
	// Failure says why the last one that failed did so, and FailedRun has the output.
	Failure   string
	FailedRun events.RunID
	// FailedAt is when, and RetryAt is the end of the backoff that it got, if any.
	FailedAt, RetryAt events.Time
	// GaveBack is the token of the last claim that a worker's model ended itself, at GaveBackAt.
	GaveBack   uint64
	GaveBackAt events.Time
}

// Submission is work that a worker's command has handed in, and that the worker has
// yet to accept or reject.
type Submission struct {
	// Claim is the token of the claim under which the command ran, and Origin is
	// where. Saved work may be finished under a later claim, on another machine.
	Claim  uint64
	Origin *events.Origin
	Saved  bool
}

// HasSavedWork reports whether the task's Work waits to be checked and landed.
func (t *Task) HasSavedWork() bool { return t.Submission != nil && t.Submission.Saved }

// BacksOff reports whether the task's NotBefore is the end of a backoff, and not a time that someone gave.
func (t *Task) BacksOff() bool { return t.NotBefore != 0 && t.NotBefore == t.Attempts.RetryAt }

// Counts reports whether a claim that ends for this reason counts against the task.
func (t *Task) Counts(reason events.Reason) bool {
	return reason == events.ReasonFailed || reason == events.ReasonExpired && !t.HasSavedWork()
}

func (t *Task) claim(e *events.Event, c *events.Claimed) {
	t.Status, t.Owner, t.Token, t.Interrupted = InProgress, c.Owner, e.Seq, false
	t.Claim = &Claim{Claimed: *c, Actor: e.Actor, User: e.User, Session: e.Session, Since: e.When()}
	// Only a worker with worktrees can take up saved work.
	if !c.Isolated {
		t.dropSubmission()
	}
}

func (t *Task) release(e *events.Event, r *events.Released) {
	details := t.edit()
	if t.Claim != nil && t.Claim.Joined && r.Reason == events.ReasonReleased && !r.Forced {
		details.Attempts.GaveBack, details.Attempts.GaveBackAt = t.Token, e.StoredAt()
	}
	if r.KeptFor != "" && t.Claim != nil {
		details.LeftAt = t.Claim.Origin
	}
	t.Status, t.Claim, t.Token = Pending, nil, 0
	t.Owner, t.Interrupted = r.KeptFor, r.KeptFor != ""
	t.Held = t.Held || r.Exhausted
	details.Attempts.Ended++
	if t.Counts(r.Reason) {
		details.Failures++
		details.NotBefore = max(details.NotBefore, r.RetryAt)
		details.Attempts.Failure, details.Attempts.FailedRun = r.Why, r.Run
		details.Attempts.FailedAt, details.Attempts.RetryAt = e.StoredAt(), r.RetryAt
	}
	if r.Reason != events.ReasonOutage && !t.HasSavedWork() && !t.Waiting() {
		details.Attempts.Returns++
	}
	if r.Reason == events.ReasonFailed || !t.HasSavedWork() {
		t.dropSubmission()
	}
}

func (t *Task) complete(e *events.Event, c *events.Completed) {
	t.Status, t.Claim, t.Interrupted, t.Held = Completed, nil, false, false
	if c.Result != "" {
		t.Result = c.Result
	}
	if t.Submission != nil || t.Work != c.Work {
		details := t.edit()
		details.Submission, details.Work, details.WorkSeq = nil, c.Work, e.Seq
	}
}

// applyWork folds in the events of a worker's attempt. They mean nothing without a
// claim, which a repair may have lost.
func (t *Task) applyWork(e *events.Event) {
	if t.Claim == nil {
		return
	}
	switch data := e.Data.(type) {
	case *events.Joined:
		t.editClaim().Joined = true
	case *events.Started:
		if data.Attempt != t.Token || !t.Claim.Isolated {
			break
		}
		// The claim gave the worktree's usual name, before there was a commit to tell of.
		if data.Origin != nil && data.Role == "" {
			t.editClaim().Origin = data.Origin
		}
		if data.Role == "" {
			t.dropSubmission()
		}
	case *events.Submitted:
		t.Result, t.Held = data.Result, false
		if t.Submission == nil {
			t.edit().Submission = &Submission{Claim: t.Token, Origin: t.Claim.Origin}
		}
	case *events.Saved:
		if t.Submission != nil {
			details := t.edit()
			details.Submission = &Submission{Claim: t.Submission.Claim, Origin: t.Submission.Origin, Saved: true}
			details.Work, details.WorkSeq = &data.Work, e.Seq
		}
	}
}

func (t *Task) editClaim() *Claim {
	t.Claim = new(*t.Claim)
	return t.Claim
}

func (t *Task) dropSubmission() {
	if t.Submission != nil {
		t.Result, t.edit().Submission = "", nil
	}
}
