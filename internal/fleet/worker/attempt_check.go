package worker

import (
	"cmp"
	"context"
	"errors"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/fleet/landing"
	"github.com/taskledger/taskledger/internal/fleet/process"
	"github.com/taskledger/taskledger/internal/fleet/worktree"
)

// leaveWorktree checks the task's branch out again after a check.
func (a *attempt) leaveWorktree() {
	if a.tree == nil || !a.tree.Visiting() {
		return
	}
	// Without the claim, the worktree may be another worker's by now.
	if err := a.renew(); err == nil {
		_ = a.tree.Return(a.held) // the next attempt tries again, and says what is wrong
	}
}

func (a *attempt) needsProof() bool { return a.RunRequires && a.task.Requires != "" }

func (a *attempt) hasChecks() bool { return a.repository.check != nil || a.needsProof() }

// check tests a commit that has the task's work.
func (a *attempt) check(ctx context.Context, commit string) error {
	err := a.visit(ctx, commit, false)
	// --prepare was clean in the new worktree, so the task's work may be the cause.
	if unignored, ok := errors.AsType[*worktree.Unignored](err); ok {
		return &landing.Failure{Why: unignored.Error()}
	}
	if err == nil {
		err = a.runCheck(ctx, commit, false)
	}
	if err == nil {
		err = a.prove(ctx, commit)
	}
	if failure, ok := errors.AsType[*landing.Failure](err); ok && len(a.tree.Aside) > 0 {
		failure.Why += ". It ran without the ignored files of the task's command, which do not land: " +
			git.Names(a.tree.Aside) + ". Commit any that it needs with `git add --force`, or have --prepare make them"
	}
	return err
}

// checkTarget tests a commit that does not. The task's worktree may have ignored files that the
// check needs, or that its work has spoilt, so a failure there is confirmed in a new one.
func (a *attempt) checkTarget(ctx context.Context, commit string) error {
	run := func() error {
		if err := a.visit(ctx, commit, true); err != nil {
			return err
		}
		return a.runCheck(ctx, commit, true)
	}
	err := run()
	if _, failed := errors.AsType[*landing.Failure](err); !failed {
		return err
	}
	own := a.tree
	a.tree = own.Twin()
	defer func() { a.tree = own }()
	if err := a.tree.Open(a.held, commit); err != nil {
		return err
	}
	err = run()
	if !errors.Is(err, commands.ClaimLost) {
		a.tree.Remove(a.held, commit)
	}
	return err
}

// visit has the worktree hold a commit, ready for a check.
func (a *attempt) visit(ctx context.Context, commit string, onTarget bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Saved work may come from another machine, or from a worker that was killed in a check.
	if err := a.tree.Open(a.held, a.work.Base); err != nil {
		return err
	}
	// Work that is not merged with anything is checked as its command left it.
	prepared := a.tree.Prepared && a.repository.queue == nil && a.run != nil
	if err := a.tree.Visit(a.held, commit); err != nil || prepared && len(a.tree.Aside) == 0 {
		return err
	}
	return a.prepare(ctx, onTarget)
}

func (a *attempt) runCheck(ctx context.Context, commit string, onTarget bool) error {
	command := a.repository.check
	if command == nil {
		return nil
	}
	s := step{
		Program: *command, role: events.RoleCheck, name: "the check", activity: Activity{Stage: Checking},
		onTarget: onTarget,
	}
	if onTarget {
		s.activity.Detail = a.repository.queue.Target.Name() + " alone"
	}
	return a.runUnchanging(ctx, s, commit)
}

// prove runs the task's required command, if that is the worker's to do.
func (a *attempt) prove(ctx context.Context, commit string) error {
	if !a.needsProof() {
		return nil
	}
	command, err := process.Find([]string{"sh", "-c", a.task.Requires})
	if err != nil {
		return err
	}
	s := step{
		Program: command, role: events.RoleProof, name: "its required command",
		activity: Activity{Stage: Checking, Detail: "its proof"},
	}
	err = a.runUnchanging(ctx, s, commit)
	if failure, ok := errors.AsType[*landing.Failure](err); ok {
		failure.Own = true
	}
	return err
}

// runUnchanging is runStep for one that must leave the tracked files of a commit as they are.
func (a *attempt) runUnchanging(ctx context.Context, s step, commit string) error {
	err := a.runStep(ctx, s)
	if a.tree == nil || errors.Is(err, commands.ClaimLost) {
		return err
	}
	changed, tidyErr := a.tree.Tidy(a.held, commit)
	if err == nil && len(changed) > 0 {
		return &landing.Failure{Why: s.name + " passed, but changed tracked files: " + git.Names(changed)}
	}
	return cmp.Or(err, tidyErr)
}
