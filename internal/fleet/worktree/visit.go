package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// Visit checks a commit out for a check, in place of the task's branch, which must have
// been saved. Of the ignored files, the worktree keeps those that the prepare command made.
func (t *Tree) Visit(ctx context.Context, commit string) error {
	release, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	if !t.Visiting() {
		// A hook, or a person, may have changed something since the work was saved.
		ignored, err := t.keepChanges(ctx)
		if err != nil {
			return err
		}
		// The visit is recorded with them, so that they come back after a kill too.
		t.Visited = []string{commit}
		if err := t.setAside(ignored); err != nil {
			return err
		}
	} else {
		t.Visited = append(t.Visited, commit)
	}
	t.Prepared = false
	if err := t.store(); err != nil {
		return err
	}
	return t.checkOut(ctx, "--detach", commit)
}

// Visiting reports whether the worktree has left the task's branch for a check.
func (t *Tree) Visiting() bool { return len(t.Visited) > 0 }

// Tidy undoes what a check did to the commit that it visited, and returns the tracked
// files that it changed.
func (t *Tree) Tidy(ctx context.Context, commit string) (changed []string, err error) {
	release, err := t.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := removeStaleLocks(ctx, t.gitDir()); err != nil {
		return nil, err
	}
	status, err := t.git.Status(ctx)
	if err != nil || len(status.Changes) == 0 && status.Head == commit {
		return nil, err
	}
	changes := status.Tracked()
	if status.Head != commit {
		changes, err = t.git.Diff(ctx, commit)
	}
	return git.Paths(changes), errors.Join(err, t.checkOut(ctx, "--detach", commit))
}

// Return checks the task's branch out again after a visit.
func (t *Tree) Return(ctx context.Context) error {
	if !t.Visiting() || !t.opened {
		return nil
	}
	release, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	return t.recoverVisit(ctx)
}

// recoverVisit ends a visit. If a kill cut that short, nobody knows who made the changes
// that are there now.
func (t *Tree) recoverVisit(ctx context.Context) error {
	if _, err := t.keepChanges(ctx); err != nil {
		return err
	}
	if err := t.checkOut(ctx, t.Branch); err != nil {
		return err
	}
	if err := t.bringBack(); err != nil {
		return err
	}
	t.Visited, t.Preparing, t.Prepared = nil, false, false
	return t.store()
}

// checkOut makes all files but the ignored ones those of a commit or a branch.
func (t *Tree) checkOut(ctx context.Context, what ...string) error {
	err := t.git.WithEnv(ownMoves).DoEach(ctx, [][]string{
		slices.Concat([]string{"checkout", "--quiet", "--force"}, what, []string{"--"}),
		{"clean", "--quiet", "--force", "--force", "-d"},
	})
	if err != nil {
		return err
	}
	return errors.Join(t.updateSubmodules(ctx), os.MkdirAll(t.Dir(), 0o777))
}

// keepChanges puts out of harm's way all that a checkout would destroy, and gives what git ignores.
func (t *Tree) keepChanges(ctx context.Context) (ignored []string, _ error) {
	status, err := t.git.Status(ctx, "--ignored=matching")
	if err != nil {
		return nil, err
	}
	if status.Branch == "" && !slices.Contains(t.Visited, status.Head) {
		branch, err := t.keepCommit(ctx, status.Head)
		if err != nil {
			return nil, err
		}
		t.set.Tell(fmt.Sprintf("A commit that is no part of %s was kept on the branch %s.", t.record.Task.ID, branch))
	}
	return status.Ignored, t.keep(status.Changes)
}

// keep moves changed files out of the worktree, to where no commit will take them.
func (t *Tree) keep(changes []git.Change) error {
	folder := t.set.repo.StatePath("kept", t.name+timestamp())
	var kept []string
	for _, change := range changes {
		from, to := filepath.Join(t.Path, change.Path), filepath.Join(folder, change.Path)
		if change.OldMode == git.ModeSubmodule || !exists(from) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), disk.RenameIfThere(from, to)); err != nil {
			return err
		}
		kept = append(kept, change.Path)
	}
	if len(kept) > 0 {
		t.set.Tell(fmt.Sprintf("Changes that are no part of %s were moved to %s: %s.",
			t.record.Task.ID, folder, git.Names(kept)))
	}
	return nil
}

// Unignored is the error of a prepare command that left changes which git would commit.
type Unignored struct{ Paths []string }

func (u *Unignored) Error() string {
	return "--prepare left changes that git does not ignore: " + git.Names(u.Paths)
}

// BeginPrepare notes how the worktree stands before the worker's prepare command.
func (t *Tree) BeginPrepare(ctx context.Context) error {
	if t.Preparing {
		return nil // what a killed one left is still that command's
	}
	status, err := t.git.Status(ctx)
	if err != nil {
		return err
	}
	t.Preparing, t.Unprepared = true, git.Paths(status.Changes)
	return t.store()
}

// EndPrepare takes out what the prepare command left that git does not ignore, and then
// gives an *Unignored.
func (t *Tree) EndPrepare(ctx context.Context, passed bool) error {
	release, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	status, err := t.git.Status(ctx, "--ignored=matching")
	if err != nil {
		return err
	}
	made := slices.DeleteFunc(status.Changes, func(c git.Change) bool { return slices.Contains(t.Unprepared, c.Path) })
	if err := t.keep(made); err != nil {
		return err
	}
	if tracked := (git.Status{Changes: made}).Tracked(); len(tracked) > 0 {
		paths := t.git.WithInput(strings.Join(git.Literal(git.Paths(tracked)), "\x00"))
		err := paths.Do(ctx, "restore", "--source=HEAD", "--staged", "--worktree", "--pathspec-from-file=-",
			"--pathspec-file-nul")
		if err != nil {
			return err
		}
	}
	if len(t.Private) == 0 { // later, some of what is ignored is the command's own
		t.Private = status.Ignored
	}
	t.Preparing, t.Unprepared, t.Prepared = false, nil, passed && len(made) == 0
	if err := t.store(); err != nil || len(made) == 0 || !passed {
		return err
	}
	return &Unignored{git.Paths(made)}
}
