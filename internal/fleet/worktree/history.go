package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
)

// ownMoves marks the worker's own checkouts in a worktree's reflog.
const ownMoves = "GIT_REFLOG_ACTION=taskledger"

// move is an entry of a worktree's reflog.
type move struct {
	// commit is where HEAD went.
	commit string
	// checkout says that the command checked that out, and made says that it committed it.
	checkout, made bool
}

// moves gives what has happened to the worktree's HEAD, newest first.
func (t *Tree) moves(ctx context.Context) (moves []move) {
	// It may be turned off.
	out, _ := t.git.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	for line := range strings.Lines(out) {
		commit, action, _ := strings.Cut(line, " ")
		moves = append(moves,
			move{commit, strings.HasPrefix(action, "checkout: "), strings.HasPrefix(action, "commit")})
	}
	return moves
}

// within reports whether any of tips contains a commit.
func (t *Tree) within(ctx context.Context, commit string, tips ...string) bool {
	return slices.ContainsFunc(tips, func(tip string) bool {
		in, _ := t.git.Contains(ctx, tip, commit) // in doubt, it does not
		return in
	})
}

// vetHistory refuses commits that must not reach the target, even if their net change may.
func (t *Tree) vetHistory(ctx context.Context, left Left, moves []move, others []string) error {
	head := left.status.Head
	if head == t.Start {
		return nil
	}
	// A merge would bring back whatever a reset or an amend took out of the task's start.
	rebased := len(others) > 1 && t.within(ctx, others[1], head)
	if !rebased && !t.within(ctx, t.Start, slices.Concat([]string{head, left.tip}, t.mergeHeads())...) {
		return fmt.Errorf("its work no longer builds on %.7s, where the task started. "+
			"The next attempt finds that merged in again. Undo things with a new commit, not with reset or amend",
			t.Start)
	}
	for _, arrival := range moves {
		own := slices.ContainsFunc(moves, func(m move) bool { return m.commit == arrival.commit && !m.checkout })
		if left.status.Branch == t.Branch || !arrival.checkout || own {
			continue
		}
		if t.within(ctx, arrival.commit, head) && !t.within(ctx, arrival.commit, append(others, left.tip)...) {
			return fmt.Errorf("the command switched to %.7s, which has commits that are not the task's. "+
				"Go back to the branch %s, and merge them there if they are meant to land", arrival.commit, t.Branch)
		}
	}
	return t.vetAdditions(ctx, head, others)
}

// vetAdditions finds the refused files that were committed and then removed again.
func (t *Tree) vetAdditions(ctx context.Context, head string, others []string) error {
	added, err := t.git.Additions(ctx, head, others)
	if err != nil || len(added) == 0 {
		return err
	}
	var blobs strings.Builder
	for _, change := range added {
		blobs.WriteString(change.NewBlob + "\n")
	}
	out, err := t.git.WithInput(blobs.String()).Run(ctx, "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	var refused []string
	for i, line := range strings.Split(out, "\n") {
		size, _ := strconv.Atoi(line) // a submodule's commit is missing
		if size > git.MaxNewFile || git.Covers(t.Private, added[i].Path) {
			refused = append(refused, added[i].Path)
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("its commits hold files that are over 10 MiB or that --prepare made: %s. "+
		"Take them out of the history, as with `git reset --soft %.12s`", git.Names(refused), t.Start)
}

// findStrays names, once each, the work that the command put aside and left there: commits
// that it switched away from, and stashes. It gives such commits a branch if they have none.
func (t *Tree) findStrays(ctx context.Context, moves []move, tips []string) (strays []string, err error) {
	for i := 1; i < len(moves); i++ {
		commit := moves[i].commit
		if !moves[i].made || !moves[i-1].checkout || slices.Contains(t.Strays, commit) ||
			t.within(ctx, commit, tips...) {
			continue
		}
		branch, err := t.git.Run(ctx, "for-each-ref", "--count=1", "--format=%(refname:lstrip=2)",
			"--contains", commit, git.Heads)
		if err == nil && branch == "" {
			branch, err = t.keepCommit(ctx, commit)
		}
		if err != nil {
			return nil, err
		}
		t.Strays, strays = append(t.Strays, commit), append(strays, "the branch "+branch)
	}
	// A stash comes with a reset.
	if len(moves) < 2 {
		return strays, nil
	}
	stashes, err := t.git.Run(ctx, "stash", "list", "--no-show-signature", "--format=%H %gs")
	for line := range strings.Lines(stashes) {
		commit, subject, _ := strings.Cut(line, " ")
		if strings.Contains(subject, "n "+t.Branch+": ") && !slices.Contains(t.Strays, commit) {
			t.Strays, strays = append(t.Strays, commit), append(strays, fmt.Sprintf("the stash %.7s", commit))
		}
	}
	return strays, err
}

// keepCommit gives a commit a branch that nothing removes.
func (t *Tree) keepCommit(ctx context.Context, commit string) (branch string, err error) {
	branch = fmt.Sprintf("%s-kept-%.7s", t.Branch, commit)
	return branch, t.git.Do(ctx, "branch", "--force", branch, commit)
}

// Transplant moves saved work onto a target that no longer has the commit that the work was
// begun on, as after a person's reset, amend or rebase. A merge would bring that commit back.
// The error may be a *git.Conflict, which is then left in the worktree.
func (t *Tree) Transplant(ctx context.Context, work events.Work, target, message string) (events.Work, error) {
	release, err := t.lock(ctx)
	if err != nil {
		return work, err
	}
	defer release()
	if err := t.recoverVisit(ctx); err != nil {
		return work, err
	}
	// A stand-in with the target's files makes the old commit the base of the merge.
	standIn, err := t.set.repo.Commit(ctx, target+"^{tree}", "Stand-in", work.Onto)
	if err != nil {
		return work, err
	}
	tree, mergeErr := t.git.MergeTree(ctx, standIn, work.Commit)
	if tree == "" {
		return work, mergeErr
	}
	moved := events.Work{Base: target, Onto: target, Commit: target, Branch: t.Branch}
	if mergeErr == nil && work.Commit != work.Onto {
		if moved.Commit, err = t.set.repo.Commit(ctx, tree, message, target); err != nil {
			return work, err
		}
	}
	err = t.git.DoEach(ctx, [][]string{
		{"update-ref", fmt.Sprintf("%sreplaced/%s-%.7s", git.WorkRefs, t.name, work.Commit), "HEAD"},
		{"reset", "--quiet", "--hard", moved.Commit},
		{"read-tree", "--reset", "-u", tree},
	})
	if err != nil {
		return work, err
	}
	t.Start, t.Onto, t.Saved, t.Prepared = target, target, work.Commit, false
	if err := errors.Join(t.store(), t.git.Measure(ctx, &moved)); err != nil {
		return work, err
	}
	return moved, mergeErr
}
