package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/fleet/landing"
	"github.com/taskledger/taskledger/internal/fleet/worktree"
)

// abandon ends a claim whose work came to no completion. Whether the attempt counts
// depends on whose fault that is.
func (a *attempt) abandon(ctx context.Context, cause error) (Ending, error) {
	a.leaveWorktree()
	refusal, refused := errors.AsType[*commands.Error](cause)
	switch cause := cause.(type) { //nolint:errorlint // these come as they were made
	case *landing.Failure:
		return a.reject(cause.Note(), cause.Run)
	case *git.Conflict:
		return a.reject(
			fmt.Sprintf("its work conflicts with %s in %s. The next attempt finds the conflict in its worktree",
				a.repository.queue.Target.Name(), git.Names(cause.Paths)), 0)
	case *landing.Obstacle:
		a.gate.stepAside(a.task.ID, a.work.Commit, *cause)
		return a.giveBack(events.ReasonReleased, "It cannot land yet: "+cause.Why+".")
	case errUnprepared:
		why := cause.Why + " before the task had begun"
		if a.repository.unprepared.Add(1) >= maxUnprepared {
			refusal, refused = commands.Blocked.Errorf("%s, as for the tasks before it", why).
				WithHint("See `taskledger output %s`. No attempt was counted.", cause.Run), true
			break
		}
		a.gate.stepAside(a.task.ID, "", landing.Obstacle{Why: why})
		ending, err := a.giveBack(events.ReasonReleased, why+".")
		ending.Run = cause.Run
		return ending, err
	case *landing.Broken:
		ending, err := a.giveBack(events.ReasonReleased, "It cannot land yet: "+a.describeBroken(cause)+".")
		ending.Run = cause.Run
		return ending, err
	case errOutage:
		if a.gate.othersSucceeded(a.task.ID) {
			a.turn.answered(a.task.ID, false)
			return a.reject(cause.Error()+" again, though another task has succeeded meanwhile", cause.run)
		}
		return a.postpone(cause)
	case landing.Unreachable:
		return a.postpone(cause)
	case *worktree.Unignored:
		refusal, refused = commands.Invalid.Errorf("%v", cause).
			WithHint("Commit a .gitignore that has them, or have --prepare leave them alone."), true
	case *landing.Gone:
		refusal, refused = cause.Refusal, true
	}
	switch {
	case errors.Is(cause, commands.Unverified):
		return a.reject(refusal.Message+". "+refusal.Hint, 0)
	case errors.Is(cause, commands.Blocked):
		return a.giveBack(events.ReasonReleased, "It cannot be completed yet: "+refusal.Message+".")
	case errors.Is(cause, commands.ClaimLost), errors.Is(cause, commands.Deleted), ctx.Err() != nil,
		a.held.Err() != nil:
		return a.giveBack(events.ReasonReleased, "")
	case refused:
		// The lease sees to a release that fails, and the first error says more.
		ending, _ := a.giveBack(events.ReasonReleased, "")
		return ending, refusal
	}
	return a.reject(cause.Error(), 0)
}

func (a *attempt) postpone(outage error) (Ending, error) {
	a.turn.postponed(a.task.ID, outage.Error())
	return a.giveBack(events.ReasonOutage, "")
}

func (a *attempt) reject(why string, run events.RunID) (ending Ending, err error) {
	reject := commands.Reject{
		ID: a.task.Ref(), Claim: a.task.Claim, Why: why, Run: run, Backoff: events.Duration(a.Backoff),
	}
	ending.Run = run
	ending.Settled, err = a.client.Reject(context.WithoutCancel(a.held), reject)
	if errors.Is(err, commands.ClaimLost) {
		ending.Verdict, err = commands.GivenBack, nil
	}
	return ending, err
}

// giveBack releases the task with no attempt counted, and with a note if there is one.
func (a *attempt) giveBack(reason events.Reason, note string) (ending Ending, err error) {
	calls, holder := context.WithoutCancel(a.held), commands.Authority{Claim: a.task.Claim}
	if note != "" {
		// The release meets whatever keeps this from being stored.
		_, _ = a.client.Note(calls, commands.Note{ID: a.task.Ref(), Text: note, Authority: holder})
	}
	task, err := a.client.Release(calls, commands.Release{ID: a.task.Ref(), Reason: reason, Authority: holder})
	if err != nil && !errors.Is(err, commands.ClaimLost) {
		return ending, err
	}
	ending.Verdict, ending.Why, ending.Held, ending.Work = commands.GivenBack, note, task.Held, task.Work
	if reason == events.ReasonOutage {
		ending.Verdict = commands.Postponed
	}
	return ending, nil
}
