package worker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/fleet/worktree"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// attempt is one job's work on one task, under one claim.
type attempt struct {
	*pool
	// claim is how this job takes tasks.
	claim commands.Claim
	turn  *turn
	task  commands.Claimed
	// run is the command's. The ledger has begun it already if it handed the task on.
	run *client.Run
	// held ends when the claim is lost. The task's worktree may then be another worker's,
	// so git in that worktree runs under this context.
	held context.Context
	// files makes the checkpoints of the command's work.
	files *checkpoint.Claim

	// The rest is for a task with a worktree.
	tree *worktree.Tree
	// base is the target, or the worker's HEAD, as it was when the attempt began.
	base      string
	conflicts []string
	// blockerBranches holds the branches that still exist of the tasks that this one waited for.
	blockerBranches map[events.TaskID]string
	left            worktree.Left
	work            *events.Work
}

// errOutage is the error of a worker's own run that exited with commands.OutageCode.
type errOutage struct{ run events.RunID }

func (e errOutage) Error() string {
	return fmt.Sprintf("%s exited with code %d", e.run, commands.OutageCode)
}

// make takes the task as far as it will go, and returns the next one if the ledger has
// handed one on. An error ends the worker.
func (a *attempt) make(ctx context.Context) (*commands.Attempt, error) {
	a.held = context.WithoutCancel(ctx)
	if a.Git != nil || a.RunRequires {
		// Runs renew the claim too, but git may take longer than the lease between them.
		held, stop := a.client.Keep(a.held, a.task.View, a.Claim.Lease.Std())
		defer stop()
		a.held = held
	}
	ending, err := a.proceed(ctx)
	if ending.Verdict == "" || ending.Verdict == commands.Submitted {
		ending, err = a.abandon(ctx, err)
	}
	if ending.Verdict != "" {
		a.count(a.task.ID, ending.Verdict)
		a.Observer.Ended(&a.task.View, ending)
	}
	return ending.Next, err
}

// proceed gives a final verdict, or the error that stands in the way of one.
func (a *attempt) proceed(ctx context.Context) (ending Ending, err error) {
	// All but the command is pointless once the claim is lost. The command may be the one
	// that ended the claim, and its heartbeats tell which.
	live, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(a.held, func() { stop(context.Cause(a.held)) })()
	if a.Git != nil {
		if err := a.begin(live); err != nil {
			return ending, err
		}
	}
	if a.work == nil {
		ending, err = a.produce(ctx, live)
		if err != nil || ending.Verdict != commands.Submitted {
			return ending, err
		}
	}
	if live.Err() != nil {
		return ending, context.Cause(live)
	}
	return a.deliver(live)
}

// orphan gives the attempt before this one, if its worker died and left its files in the task's worktree.
func (a *attempt) orphan(ctx context.Context) *checkpoint.Orphan {
	if a.tree.New || a.checkpoints == nil {
		return nil
	}
	// Without the story, this attempt's first checkpoint still has the files.
	story, _ := a.client.Why(ctx, replay.Why{ID: projections.Ref(a.task.ID.String())})
	i := slices.IndexFunc(story.Attempts, func(other replay.Attempt) bool { return other.Claim == a.task.Claim })
	if i < 1 || !story.Attempts[i-1].CutOff() {
		return nil
	}
	return &checkpoint.Orphan{Claim: story.Attempts[i-1].Claim, Base: a.tree.Start}
}

// produce runs the command, and saves what it submits. Checkpoints are made only meanwhile:
// a check fills the worktree with other tasks' work.
func (a *attempt) produce(ctx, live context.Context) (Ending, error) {
	var in checkpoint.Worktree
	if a.tree != nil {
		in = checkpoint.Worktree{Path: a.tree.Path, Private: a.tree.Private, Orphaned: a.orphan(live)}
	}
	a.files = a.checkpoints.Begin(a.client, &a.task.Row, in)
	defer a.files.Drop()
	a.files.Flush()
	ending, err := a.runCommand(ctx)
	if err != nil || ending.Verdict != commands.Submitted || a.tree == nil {
		return ending, err
	}
	err = a.save(live)
	a.files.Flush() // the commit now outlives its branch
	return ending, err
}

// runCommand runs the worker's command, and has the ledger judge it.
func (a *attempt) runCommand(ctx context.Context) (ending Ending, err error) {
	calls, renewed := context.WithoutCancel(ctx), time.Now()
	if a.run == nil && ctx.Err() != nil {
		return ending, ctx.Err()
	}
	if a.run == nil {
		if a.run, err = a.startRun(a.command, ""); err != nil {
			return ending, err
		}
	}
	a.Observer.Doing(&a.task.View, Activity{Stage: Working, Run: a.run.ID})
	j := a.jobFor(a.run, a.command, renewed)
	j.Input, j.Env = a.input(calls), append(j.Env, a.hostEnv...)
	began := time.Now()
	end, failure := a.executeInTime(ctx, j)
	lasted := time.Since(began)
	// Once the attempt is settled, the next one may be at work on the same files.
	changed := a.files.Flush()

	settle := commands.Settle{EndRun: end.EndRun, Backoff: events.Duration(a.Backoff), Claim: a.claim,
		Facts: commands.Facts{
			Interrupted: ctx.Err() != nil || failure != nil, OthersSucceeded: a.gate.othersSucceeded(a.task.ID),
		}}
	if end.overran {
		settle.Overran = events.Duration(a.MaxTime)
	}
	outage := errOutage{a.run.ID}.Error()
	if a.Host != nil {
		outage = cmp.Or(a.readReport(&settle), outage)
	} else {
		settle.Remarks = remarksOn(end.EndRun, lasted, changed)
	}
	var trouble error
	if a.tree != nil {
		a.left, trouble = a.tree.Inspect(a.held)
		settle.Unchanged = a.left.Unchanged
	} else if !settle.Interrupted && !a.RunRequires && a.gate.open() {
		settle.Next = &commands.StartRun{Command: a.Command}
	}
	if ending.Settled, err = a.client.Settle(calls, settle); err != nil {
		return ending, err
	}
	ending.Run = a.run.ID
	if ending.Verdict == commands.Postponed {
		a.turn.postponed(a.task.ID, outage)
	} else if !settle.Interrupted {
		a.turn.answered(a.task.ID, ending.Verdict == commands.Succeeded || ending.Verdict == commands.Submitted)
	}
	if ending.Verdict == commands.Submitted {
		return ending, cmp.Or(failure, trouble)
	}
	return ending, failure
}
