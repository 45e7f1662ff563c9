package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/events"
)

// Heads begins the full name of a branch.
const Heads = "refs/heads/"

// WorkRefs begins the names of the refs that workers keep for themselves. Those right below it
// are their copies of the remote branches that they land on.
const WorkRefs = "refs/taskledger-work/"

// Resolve gives the commit that a name stands for, or "" if there is none.
func (d Dir) Resolve(ctx context.Context, name string) (string, error) {
	commit, err := d.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if Exited(err, 1) {
		return "", nil
	}
	return commit, err
}

// Branch gives the branch that is checked out, or "" if HEAD is detached.
func (d Dir) Branch(ctx context.Context) (string, error) {
	ref, err := d.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if Exited(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, Heads), err
}

// Contains reports whether commit is tip or one of its ancestors.
func (d Dir) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	err := d.Do(ctx, "merge-base", "--is-ancestor", commit, tip)
	if Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Conflict is the error of a merge that needs somebody to resolve it.
type Conflict struct{ Paths []string }

func (c *Conflict) Error() string { return "it conflicts in " + Names(c.Paths) }

// MergeTree merges two commits into a tree, and touches no worktree and no branch. The
// error may be a *Conflict, and the tree then has its markers.
func (d Dir) MergeTree(ctx context.Context, first, second string) (string, error) {
	out, err := d.Run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", first, second)
	tree, paths, _ := strings.Cut(out, "\x00")
	// A bad name gives the same exit code as a conflict, but no tree.
	if Exited(err, 1) && events.IsCommit(tree) {
		return tree, &Conflict{Fields(paths)}
	} else if err != nil {
		return "", err
	}
	return tree, nil
}

// Merge is MergeTree, and makes a commit of the result.
func (r *Repo) Merge(ctx context.Context, first, second, message string) (string, error) {
	tree, err := r.MergeTree(ctx, first, second)
	if err != nil {
		return "", err
	}
	return r.Commit(ctx, tree, message, first, second)
}

// Commit makes a commit of a tree, and touches no worktree and no branch.
func (r *Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	if r.sign { // commit-tree ignores the setting
		args = append(args, "--gpg-sign")
	}
	return r.WithInput(message+"\n").Run(ctx, args...)
}

// Measure counts what differs between a task's base and its commit.
func (d Dir) Measure(ctx context.Context, work *events.Work) error {
	out, err := d.Run(ctx, "diff-tree", "-r", "--find-renames", "--numstat", work.Base, work.Commit)
	// Without -z, a path that has a line break is quoted, so each file has one line.
	for line := range strings.Lines(out) {
		counts := strings.SplitN(line, "\t", 3)
		if len(counts) < 3 {
			return fmt.Errorf("git diff-tree printed %q", line)
		}
		added, _ := strconv.Atoi(counts[0]) // a binary file has "-"
		removed, _ := strconv.Atoi(counts[1])
		work.Files, work.Insertions, work.Deletions = work.Files+1, work.Insertions+added, work.Deletions+removed
	}
	return err
}
