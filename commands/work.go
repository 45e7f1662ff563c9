package commands

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// OutageCode is the exit code by which a command says that a service it needs is
// away: EX_TEMPFAIL of sysexits.h.
const OutageCode = 75

// ReturnedPrefix begins the note on a task that is held because its attempts keep giving it back.
const ReturnedPrefix = "Held: still unfinished after "

// Settle gives the verdict on a worker's attempt, once its command or handler has
// ended. It records the run's end and what follows for the task together, so that
// no crash can come between the two.
type Settle struct {
	// EndRun is zero for an attempt that had no process. Task and Token then name it,
	// and Result is what it gave unless it gave an Error.
	EndRun
	Task   projections.Ref `json:"task,omitempty"`
	Token  uint64          `json:"token,omitempty"`
	Result string          `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`

	Facts
	// Backoff is the pause after a first failure. It doubles with each further one.
	Backoff events.Duration `json:"backoff,omitempty"`
	// Claim is how the worker takes tasks.
	Claim Claim `json:"claim"`
	// Next, if set, begins an attempt at the next ready task, if there is one. A
	// busy worker then needs one command for each task.
	Next *StartRun `json:"next,omitempty"`
}

// Facts are what a worker saw of an attempt, beyond its exit code.
type Facts struct {
	// Interrupted says that the worker is leaving, and the task is not to blame.
	Interrupted bool `json:"interrupted,omitempty"`
	// Overran is the time limit for which the command was stopped, if it was.
	Overran events.Duration `json:"overran,omitempty"`
	// Outage says that the command's agent host reported an outage or a usage limit.
	Outage bool `json:"outage,omitempty"`
	// OthersSucceeded says that this task met an outage before, and that another
	// task has succeeded since.
	OthersSucceeded bool `json:"othersSucceeded,omitempty"`
	// Model says that the command is an agent host.
	Model bool `json:"model,omitempty"`
	// Unchanged says that the worktree does not differ from where the task started.
	Unchanged bool `json:"unchanged,omitempty"`
	// Remarks are added to the note of a failure.
	Remarks string `json:"remarks,omitempty"`
}

// Verdict is what came of an attempt.
type Verdict string

// The verdicts on an attempt.
const (
	// Succeeded says that the task was completed under the attempt's claim.
	Succeeded Verdict = "completed"
	// Submitted says that the claim goes on, for the worker to Save and Accept the work.
	Submitted Verdict = "submitted"
	// Failed says that the attempt counts against the task, which may now be held.
	Failed Verdict = "failed"
	// Postponed says that the attempt met an outage, and does not count.
	Postponed Verdict = "postponed"
	// GivenBack says that the claim ended in some other way.
	GivenBack Verdict = "given_back"
)

// Settled is what came of an attempt, and the next one if that was begun.
type Settled struct {
	Verdict Verdict `json:"verdict"`
	// Why explains a failure.
	Why  string   `json:"why,omitempty"`
	Held bool     `json:"held,omitempty"`
	Next *Attempt `json:"next,omitempty"`
}

// Attempt is a claimed task and the run that is to do it.
type Attempt struct {
	Task Claimed          `json:"task"`
	Run  *projections.Run `json:"run"`
}

// ending is how an attempt's command or handler ended.
type ending struct {
	task  *projections.Task
	claim uint64
	// failure is empty if it ended well, and fate says how it ended either way.
	failure, fate string
	outage        bool
}

func (c Settle) ending(list *projections.List) (ending, error) {
	if c.Run == 0 {
		task, err := Find(list, c.Task)
		if err == nil && c.Token == 0 {
			err = errNoToken(task)
		}
		return ending{task: task, claim: c.Token, failure: c.Error, fate: "the handler returned", outage: c.Outage}, err
	}
	run := list.Run(c.Run)
	if run.Attempt == 0 || run.Role != "" {
		return ending{}, Invalid.Errorf("%s is not a worker's attempt", run.ID).
			WithHint("Record its end with the operation end_run.")
	}
	end := ending{task: list.Task(run.Task), claim: run.Attempt, fate: run.ID.String() + " " + run.Fate()}
	end.outage = c.Outage || !c.Stopped && c.ExitCode == OutageCode
	if end.outage || !run.Passed() {
		end.failure = end.fate
	}
	return end, nil
}

// Decide implements Command.
func (c Settle) Decide(d *Draft) error {
	if c.Run != 0 {
		if err := c.EndRun.Decide(d); err != nil {
			return err
		}
	}
	end, err := c.ending(d.List())
	if err != nil {
		return err
	}
	if err := d.checkSameUser(end.task); err != nil && end.claim == end.task.Token {
		return err
	}
	if err := c.judge(d, end); err != nil {
		return err
	}
	// A worker that has work to check, or has met an outage, is not ready for more.
	if c.Next == nil || end.outage || !(Authority{Claim: end.claim}).lost(d.List().Task(end.task.ID)) {
		return nil
	}
	return c.beginNext(d)
}

// judge is the verdict. The first case that holds applies.
func (c Settle) judge(d *Draft, end ending) error {
	task, holder := end.task, Authority{Claim: end.claim}
	fail := func(format string, args ...any) error {
		why := fmt.Sprintf(format, args...)
		if c.Remarks != "" {
			why += ". " + c.Remarks
		}
		return Reject{Why: why, Run: c.Run, Backoff: c.Backoff, Claim: end.claim}.fail(d, task)
	}
	switch {
	case holder.lost(task):
		c.keepResult(d, end)
		c.limitReturns(d, task)
		return nil
	case task.Submission != nil:
		return nil
	case task.Held, len(d.List().WaitingOn(task)) > 0:
		c.keepResult(d, end)
		return Release{Authority: holder}.giveBack(d, task)
	case c.Overran > 0:
		return fail("%s was stopped at its time limit of %s", c.Run, c.Overran)
	case c.Interrupted && end.failure != "":
		return Release{Authority: holder}.giveBack(d, task)
	case end.outage && !c.OthersSucceeded:
		return Release{Reason: events.ReasonOutage, Authority: holder}.giveBack(d, task)
	case end.outage:
		return fail("%s, as in an outage, though another task has succeeded since it last did so", end.fate)
	case end.failure != "":
		return fail("%s", end.failure)
	case c.Model, task.Claim.Joined && c.Run != 0:
		return fail("%s, but its agent did not complete the task", end.fate)
	case c.Unchanged && !hasSubtasks(d.List(), task):
		return fail("%s and changed nothing. If nothing is needed, the command must complete the task", end.fate)
	}
	err := Complete{Result: c.Result, Authority: holder}.finish(d, task, "")
	if refusal, ok := errors.AsType[*Error](err); ok {
		return fail("%s. %s", refusal.Message, refusal.Hint)
	}
	return err
}

func hasSubtasks(list *projections.List, task *projections.Task) bool {
	for child := range list.Children(task.ID) {
		if child.Status != projections.Deleted {
			return true
		}
	}
	return false
}

// keepResult notes a handler's result that cannot complete its task.
func (c Settle) keepResult(d *Draft, end ending) {
	var check checker
	check.text("result", c.Result)
	if c.Result == "" || d.storedAs(c.Result, end.task.Result) || end.failure != "" || check.err != nil {
		return
	}
	note := &events.Noted{Text: c.Result}
	if (Authority{Claim: end.claim}).late(end.task) {
		note.LostClaim = end.claim
	}
	d.Emit(end.task.ID, note)
}

// limitReturns holds a task that its command keeps giving back. A release is no
// failure, so nothing else would end that loop.
func (c Settle) limitReturns(d *Draft, task *projections.Task) {
	free := task.Status == projections.Pending && !task.Held && !task.Waiting() && task.NotBefore <= d.Now
	if !free || c.Interrupted || c.Claim.MaxAttempts <= 0 || int(task.Attempts.Returns) < c.Claim.MaxAttempts {
		return
	}
	d.Emit(task.ID, &events.Noted{
		Text: fmt.Sprintf("%sattempt %d gave it back.", ReturnedPrefix, task.Attempts.Ended),
	})
	d.Emit(task.ID, &events.Updated{Held: new(true)})
}

func (c Settle) beginNext(d *Draft) error {
	task := c.Claim.Next(d.List(), d.Env, nil)
	if task == nil {
		return nil
	}
	if err := c.Claim.take(d, task); err != nil {
		return err
	}
	next := *c.Next
	next.Task, next.Claim, next.Attempt = projections.Ref(task.ID.String()), d.Events[len(d.Events)-1].Seq, true
	return next.Decide(d)
}

// Reply gives the verdict.
func (c Settle) Reply(o Outcome) (Settled, error) {
	end, err := c.ending(o.List)
	if err != nil {
		return Settled{}, err
	}
	return o.settled(end.task, end.claim), nil
}

// settled reads the verdict on a claim from a command's events.
func (o Outcome) settled(task *projections.Task, claim uint64) Settled {
	settled := Settled{Held: task.Held}
	switch {
	case task.Token != claim:
	case task.Status == projections.Completed:
		settled.Verdict = Succeeded
	case task.Status == projections.InProgress:
		settled.Verdict = Submitted
	}
	for _, e := range o.Events {
		switch data := e.Data.(type) {
		case *events.Released:
			switch data.Reason {
			case events.ReasonFailed:
				settled.Verdict, settled.Why = Failed, FailedPrefix+data.Why
			case events.ReasonOutage:
				settled.Verdict = Postponed
			}
		case *events.Updated:
			settled.Verdict, settled.Why = Failed, "Held: its attempts keep giving it back."
		case *events.Started:
			settled.Next = &Attempt{o.claimed(e.Task), o.List.Run(data.Run)}
		}
	}
	settled.Verdict = cmp.Or(settled.Verdict, GivenBack)
	return settled
}
