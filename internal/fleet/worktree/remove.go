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

// Remove removes the worktree and the branch of a task whose work is in the commit
// landed. What holds anything else stays, and the worker is told why.
func (t *Tree) Remove(ctx context.Context, landed string) {
	release, err := t.lock(ctx)
	if err != nil {
		return
	}
	defer release()
	if !exists(t.recordPath()) {
		return // another worker was first
	}
	if err := t.removeFolder(ctx, landed); err != nil {
		t.set.Tell(fmt.Sprintf("The worktree %s and its branch were kept: %v.", t.Path, err))
	} else if err := t.removeBranch(ctx, landed); err != nil {
		t.set.Tell(fmt.Sprintf("The branch %s was kept: %v.", t.Branch, err))
	} else {
		t.Forget()
	}
}

// Retire ends the worker's care of a completed task that has not landed. Its branch stays,
// and so does a worktree that has any commit or file, even an ignored one, that base lacks.
func (t *Tree) Retire(ctx context.Context, base string) {
	release, err := t.lock(ctx)
	if err != nil {
		return
	}
	defer release()
	if status, err := t.git.Status(ctx, "--ignored=matching"); err == nil && len(status.Ignored) == 0 {
		_ = t.removeFolder(ctx, base) // one that stays does no harm
	}
	t.Forget()
}

// Forget removes the record of a finished task's worktree, and nothing else.
func (t *Tree) Forget() {
	_, _ = os.Remove(t.recordPath()), os.Remove(t.set.repo.StatePath(t.name+".lock"))
}

func (t *Tree) removeFolder(ctx context.Context, within string) error {
	// Renaming comes first, so that half a worktree never passes for somebody's changes.
	doomed, gitDir := t.Path+".removing", t.gitDir()
	if exists(t.Path) {
		if err := t.checkSpent(ctx, gitDir, within); err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(doomed), disk.RenameIfThere(t.Path, doomed)); err != nil {
			return err
		}
	}
	lock, err := t.set.repo.Lock(ctx)
	if err != nil {
		return err
	}
	err = os.RemoveAll(gitDir)
	lock.Release()
	return errors.Join(err, os.RemoveAll(doomed), os.RemoveAll(t.asideFolder()))
}

// checkSpent says what the worktree holds that the commit within does not.
func (t *Tree) checkSpent(ctx context.Context, gitDir, within string) error {
	switch {
	case gitDir == "":
		return errors.New("git does not know it as a worktree")
	case exists(filepath.Join(gitDir, "locked")):
		return errors.New("it is locked")
	}
	if err := t.link(gitDir); err != nil {
		return err
	}
	status, err := t.git.Status(ctx)
	if err != nil {
		return err
	}
	// A check that was killed leaves its merge checked out, and perhaps its files.
	visited := slices.Contains(t.Visited, status.Head)
	if len(status.Changes) > 0 && !visited {
		return fmt.Errorf("it has uncommitted changes in %s", git.Names(git.Paths(status.Changes)))
	}
	if t.hasSubmodules() {
		const own = "git rev-list --max-count=1 --branches --not --remotes"
		if commits, err := t.git.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", own); err != nil ||
			commits != "" {
			return errors.Join(errors.New("a submodule has commits that were not pushed"), err)
		}
	}
	if visited {
		return t.keep(status.Changes)
	}
	return t.checkIn(ctx, within, status.Head)
}

func (t *Tree) checkIn(ctx context.Context, within, commit string) error {
	in, err := t.set.repo.Contains(ctx, within, commit)
	if err == nil && !in {
		return fmt.Errorf("its commit %.7s has not landed", commit)
	}
	return err
}

func (t *Tree) removeBranch(ctx context.Context, landed string) error {
	tip, err := t.set.repo.Resolve(ctx, git.Heads+t.Branch)
	if err != nil || tip == "" {
		return err
	}
	if err := t.checkIn(ctx, landed, tip); err != nil {
		return err
	}
	lock, err := t.set.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	// Unlike update-ref, this refuses a branch that somebody has checked out.
	return t.set.repo.Holding(lock).Do(ctx, "branch", "--quiet", "--delete", "--force", t.Branch)
}

// Dirty reports whether a worktree has uncommitted changes.
func (s *Set) Dirty(ctx context.Context, path string) bool {
	status, _ := s.repo.At(path).Status(ctx) // one that is gone has none
	return len(status.Changes) > 0
}

// Spent lists the worktrees, of any list's tasks, that no worker has in its care and whose
// work HEAD contains.
func (s *Set) Spent(ctx context.Context) (paths []string, err error) {
	out, err := s.repo.Run(ctx, "for-each-ref", "--merged=HEAD", "--format=%(worktreepath)", git.Heads+branchPrefix)
	for line := range strings.Lines(out) {
		path := filepath.Clean(strings.TrimSuffix(line, "\n"))
		if filepath.Dir(path) == s.folder && exists(path) && !exists(s.tree(filepath.Base(path)).recordPath()) &&
			!s.Dirty(ctx, path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}
