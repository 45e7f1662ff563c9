package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

// vet refuses work that must not be committed, by name. It goes by all that has changed
// since the task started, whoever committed it. What the commits in others have already
// is not the task's doing.
func (t *Tree) vet(ctx context.Context, left Left, others []string) error {
	if unfinished := git.Unfinished(t.gitDir()); unfinished != "" && unfinished != "merge" {
		return fmt.Errorf("the command left a %s unfinished. Continue or abort it", unfinished)
	}
	// A deleted or a binary file has no markers to tell by.
	untouched := slices.DeleteFunc(unmerged(left.status), func(path string) bool {
		info, err := os.Lstat(filepath.Join(t.Path, path))
		return err != nil || !info.ModTime().Equal(time.Unix(t.Conflicted, 0)) || t.hasNewMarkers(ctx, path, others)
	})
	var faults []string
	if len(untouched) > 0 {
		faults = append(faults,
			"a conflict is unresolved in "+git.Names(untouched)+". Rewrite, delete or `git add` each")
	}
	for _, rule := range []struct {
		fault  string
		breaks func(git.Change) bool
	}{
		{"conflict markers are left in %s. Resolve them", func(c git.Change) bool {
			return t.hasNewMarkers(ctx, c.Path, others)
		}},
		{"there is a nested repository in %s, whose files git would not keep. Remove its .git, or ignore it",
			func(c git.Change) bool {
				return strings.HasSuffix(c.Path, "/") ||
					c.Added() && c.NewMode == git.ModeSubmodule && !t.isSubmodule(ctx, c.Path)
			}},
		{"a submodule has changes that exist only in this worktree: %s. Commit and push them", func(c git.Change) bool {
			return c.NewMode == git.ModeSubmodule && t.isSubmodule(ctx, c.Path) &&
				(c.DirtySubmodule || t.unpushed(ctx, c.Path))
		}},
		{"a new file is over 10 MiB: %s. Remove it, or ignore it", func(c git.Change) bool {
			return c.Added() && t.tooLarge(ctx, c.Path) && !t.inAny(ctx, others, c.Path)
		}},
		{"git no longer ignores what --prepare made: %s. Ignore it again", func(c git.Change) bool {
			return c.Added() && git.Covers(t.Private, c.Path) && !t.inAny(ctx, others, c.Path)
		}},
	} {
		broken := slices.DeleteFunc(slices.Clone(left.changes), func(c git.Change) bool { return !rule.breaks(c) })
		if len(broken) > 0 {
			faults = append(faults, fmt.Sprintf(rule.fault, git.Names(slices.Compact(git.Paths(broken)))))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%s", strings.Join(faults, "; "))
	}
	return nil
}

// hasNewMarkers reports whether a file has more conflict markers than in any of commits.
func (t *Tree) hasNewMarkers(ctx context.Context, path string, commits []string) bool {
	file := filepath.Join(t.Path, path)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > git.MaxNewFile {
		return false
	}
	text, _ := os.ReadFile(file) // git names a file that cannot be read
	count := countMarkers(string(text))
	return count > 0 && !slices.ContainsFunc(commits, func(commit string) bool {
		earlier, _ := t.git.Run(ctx, "cat-file", "blob", commit+":"+path) // a new file had none
		return countMarkers(earlier) >= count
	})
}

// countMarkers leaves out the line of equals signs, which also underlines headings.
func countMarkers(text string) (count int) {
	if strings.Contains(text, "\x00") {
		return 0
	}
	for line := range strings.Lines(text) {
		mark, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if mark == "<<<<<<<" || mark == ">>>>>>>" {
			count++
		}
	}
	return count
}

func (t *Tree) isSubmodule(ctx context.Context, path string) bool {
	return t.hasSubmodules() &&
		t.git.Do(ctx, "config", "--file=.gitmodules", "--fixed-value", "--get-regexp",
			`^submodule\..*\.path$`, path) == nil
}

// unpushed reports whether a submodule is at a commit that its remotes are not known to have.
func (t *Tree) unpushed(ctx context.Context, path string) bool {
	submodule := t.set.repo.At(filepath.Join(t.Path, path))
	// It may not be checked out.
	commit, _ := submodule.Run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--remotes")
	return commit != ""
}

func (t *Tree) tooLarge(ctx context.Context, path string) bool {
	if info, err := os.Lstat(filepath.Join(t.Path, path)); err != nil || info.Size() <= git.MaxNewFile {
		return false
	}
	// Git LFS keeps only a pointer in the history.
	filter, _ := t.git.Run(ctx, "check-attr", "filter", "--", path)
	return !strings.HasSuffix(filter, ": filter: lfs")
}

func (t *Tree) inAny(ctx context.Context, commits []string, path string) bool {
	return slices.ContainsFunc(commits, func(commit string) bool {
		return t.git.Do(ctx, "cat-file", "-e", commit+":"+path) == nil
	})
}
