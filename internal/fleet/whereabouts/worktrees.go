package whereabouts

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/replay"
)

// worktrees looks for changes in files. It reads them itself where it can, since each
// `git status` costs as much as the whole worktree.
type worktrees struct {
	repo      *git.Repo
	checkouts []git.Checkout
	// dirty holds the changed paths of each worktree that git was asked about.
	dirty   map[string]*dirt
	lineage lineage
	// blobs remembers blobOf.
	blobs map[string]string
}

type dirt struct {
	changes map[string]git.Change
	ignored []string
}

func newWorktrees(repository *git.Repo, checkouts []git.Checkout, lineage lineage) *worktrees {
	return &worktrees{
		repo: repository, dirty: map[string]*dirt{}, lineage: lineage, blobs: map[string]string{},
		checkouts: slices.DeleteFunc(slices.Clone(checkouts), func(c git.Checkout) bool { return !hasGit(c.Path) }),
	}
}

func hasGit(worktree string) bool { return !gone(filepath.Join(worktree, ".git")) }

// hasAll reports whether the trace's worktree has each missing change just as it was made.
func (t *worktrees) hasAll(w *search) bool {
	return w.Worktree != "" && !gone(w.Worktree) && !slices.ContainsFunc(w.missing, func(change git.Change) bool {
		return t.blobOf(w.Worktree, change) != change.NewBlob
	})
}

// look crosses off the changes that are in a worktree's files.
func (t *worktrees) look(ctx context.Context, w *search) error {
	for _, checkout := range t.checkouts {
		before := len(w.missing)
		own := checkout.Path == w.Worktree || checkout.Branch != "" && checkout.Branch == w.Work.Branch
		w.missing = slices.DeleteFunc(w.missing, func(change git.Change) bool {
			// Another worktree may lack a file for other reasons than that the task deleted it.
			return (own || change.NewMode != git.ModeAbsent) && t.blobOf(checkout.Path, change) == change.NewBlob
		})
		if own && len(w.missing) > 0 {
			if err := t.lookInEdits(ctx, checkout.Path, w); err != nil {
				return err
			}
		}
		if len(w.missing) < before {
			w.settle(replay.InWorktree, checkout.Path)
		}
	}
	return nil
}

// lookInEdits crosses off the changes that live on in their own worktree: staged, moved, or edited again.
func (t *worktrees) lookInEdits(ctx context.Context, worktree string, w *search) error {
	dirty, err := t.dirtyIn(ctx, worktree)
	if err != nil {
		return err
	}
	var edited []git.Change
	w.missing = slices.DeleteFunc(w.missing, func(change git.Change) bool {
		now, changed := dirty.changes[change.Path]
		if now.NewBlob == change.NewBlob || t.moved(worktree, dirty, change) {
			return true
		}
		changed = (changed || git.Covers(dirty.ignored, change.Path)) && t.blobOf(worktree, change) != change.OldBlob
		if changed {
			edited = append(edited, change)
		}
		return changed
	})
	undone, err := t.undone(ctx, worktree, edited)
	w.missing = append(w.missing, undone...)
	return err
}

func (t *worktrees) moved(worktree string, dirty *dirt, change git.Change) bool {
	for path, other := range dirty.changes {
		there := git.Change{Path: path, NewBlob: change.NewBlob}
		if change.Added() && other.Added() && !t.lineage.created[madeBy(there)] &&
			t.blobOf(worktree, there) == change.NewBlob {
			return true
		}
	}
	return false
}

// undone gives the changes whose files were put back as they had been, and only then edited.
func (t *worktrees) undone(ctx context.Context, worktree string, edited []git.Change) (undone []git.Change, _ error) {
	edited = slices.DeleteFunc(edited, git.Change.Added)
	pairs := make([]blobPair, len(edited))
	for i, change := range edited {
		pairs[i] = pairOf(change)
	}
	err := readPairs(ctx, t.repo.Dir, pairs, func(i int, before, after string) {
		path := filepath.Join(worktree, edited[i].Path)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
			return
		}
		now, _ := os.ReadFile(path) // an empty text passes over nothing
		if changedLines(before, string(now)).passesOver(changedLines(before, after)) {
			undone = append(undone, edited[i])
		}
	})
	return undone, err
}

func (t *worktrees) dirtyIn(ctx context.Context, worktree string) (*dirt, error) {
	if t.dirty[worktree] != nil {
		return t.dirty[worktree], nil
	}
	status, err := t.repo.At(worktree).Unnoticed().Status(ctx, "--ignored=matching")
	dirty := &dirt{map[string]git.Change{}, status.Ignored}
	for _, change := range status.Changes {
		dirty.changes[change.Path] = change
	}
	t.dirty[worktree] = dirty
	return dirty, err
}

// blobOf names the contents that a changed path has in a worktree, as git does without filters.
func (t *worktrees) blobOf(worktree string, change git.Change) string {
	path := filepath.Join(worktree, change.Path)
	if _, known := t.blobs[path]; !known {
		t.blobs[path] = hashFile(path, len(change.NewBlob))
	}
	return t.blobs[path]
}

// hashFile gives a name of so many digits: zeros for no file, and "" for one that it cannot name.
func hashFile(path string, digits int) string {
	info, err := os.Lstat(path)
	if err != nil {
		return strings.Repeat("0", digits)
	}
	sum := sha1.New()
	if digits == 2*sha256.Size {
		sum = sha256.New()
	}
	if target, err := os.Readlink(path); err == nil {
		_, _ = fmt.Fprintf(sum, "blob %d\x00%s", len(target), target)
		return fmt.Sprintf("%x", sum.Sum(nil))
	}
	if !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	_, _ = fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, _ = io.Copy(sum, file) // a part of a file matches nothing
	return fmt.Sprintf("%x", sum.Sum(nil))
}
