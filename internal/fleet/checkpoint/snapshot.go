package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
)

// snapshot is a worktree's files, as their difference from a commit. Going by that difference,
// and not through an index, costs one `git status` and what has changed.
type snapshot struct {
	// head is empty before the first commit, and branch if HEAD is detached.
	head, branch string
	// files has the deleted ones first, since a folder may have taken a file's name.
	files []file
}

type file struct {
	path, mode string
	// content names a blob or a submodule's commit. For a link it is the target.
	content string
	link    bool
	written time.Time
}

// scan reads a worktree, and stores the contents of its changed files, but for new private ones.
func scan(ctx context.Context, dir git.Dir, private []string) (s snapshot, err error) {
	// A file that is removed between the look and the read fails the scan.
	for range 3 {
		s, err = scanOnce(ctx, dir, private)
		if !git.Exited(err, 128) {
			break
		}
	}
	return s, err
}

func scanOnce(ctx context.Context, dir git.Dir, private []string) (snapshot, error) {
	status, err := dir.Status(ctx, "--ignore-submodules=dirty")
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{branch: status.Branch}
	if events.IsCommit(status.Head) {
		s.head = status.Head
	}
	var present []file
	for _, change := range status.Changes {
		switch f, wanted := examine(dir.Path, change); {
		case !wanted, change.Added() && git.Covers(private, f.path):
		case f.mode == git.ModeAbsent:
			s.files = append(s.files, f)
		default:
			present = append(present, f)
		}
	}
	err = storeContents(ctx, dir, present)
	s.files = append(s.files, present...)
	return s, err
}

// examine says what stands at a changed path, and whether a checkpoint takes it.
func examine(worktree string, change git.Change) (f file, wanted bool) {
	f = file{path: change.Path, mode: change.NewMode}
	path := filepath.Join(worktree, change.Path)
	info, err := os.Lstat(path)
	if err != nil || f.mode == git.ModeAbsent {
		f.mode = git.ModeAbsent
		if folder, err := os.Lstat(filepath.Dir(path)); err == nil {
			f.written = folder.ModTime() // which its deletion has set
		}
		return f, !change.Added()
	}
	f.written = info.ModTime()
	switch {
	case f.mode == git.ModeSubmodule:
		f.content = change.NewBlob
		return f, strings.Trim(f.content, "0") != ""
	case info.Mode()&fs.ModeSymlink != 0:
		f.mode, f.link = git.ModeLink, true
		f.content, err = os.Readlink(path)
		return f, err == nil
	case !info.Mode().IsRegular(), change.Added() && info.Size() > git.MaxNewFile:
		return f, false
	case change.Untracked && info.Mode()&0o100 != 0:
		f.mode = git.ModeExecutable
	}
	f.mode = cmp.Or(f.mode, git.ModeFile)
	return f, readable(path)
}

// readable keeps one file of another user's from failing the whole checkpoint.
func readable(path string) bool {
	opened, err := os.Open(path)
	return err == nil && opened.Close() == nil
}

// storeContents writes the files' blobs, through the repository's filters as `git add` does.
func storeContents(ctx context.Context, dir git.Dir, files []file) error {
	var paths strings.Builder
	var unstored []*file
	for i := range files {
		if f := &files[i]; f.content == "" {
			unstored = append(unstored, f)
			paths.WriteString(quote(f.path) + "\n")
		}
	}
	if len(unstored) == 0 {
		return nil
	}
	out, err := dir.WithInput(paths.String()).
		Run(ctx, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths")
	blobs := strings.Fields(out)
	if err != nil || len(blobs) != len(unstored) {
		return cmp.Or(err, fmt.Errorf("git hash-object named %d of %d files", len(blobs), len(unstored)))
	}
	for i, f := range unstored {
		f.content = blobs[i]
	}
	return nil
}

// quote writes a path as git reads one that may hold any byte.
func quote(path string) string {
	var text strings.Builder
	for _, b := range []byte(path) {
		if b < ' ' || b == '"' || b == '\\' {
			fmt.Fprintf(&text, `\%03o`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return `"` + text.String() + `"`
}

// before gives the worktree as it stood at an earlier moment and commit, as far as that can
// still be told: the changes that were written since are left out.
func (s snapshot) before(moment time.Time, head string) snapshot {
	now := time.Now()
	s.head = cmp.Or(head, s.head)
	s.files = slices.DeleteFunc(slices.Clone(s.files), func(f file) bool {
		return !f.written.Before(moment) && !f.written.After(now)
	})
	return s
}

func (s snapshot) equal(other snapshot) bool {
	return len(s.files) == len(other.files) && s.within(other)
}

// within reports whether the snapshot has no change that the other lacks.
func (s snapshot) within(other snapshot) bool {
	theirs := make(map[string]file, len(other.files))
	for _, f := range other.files {
		theirs[f.path] = f
	}
	return s.head == other.head && !slices.ContainsFunc(s.files, func(f file) bool {
		return f.mode != theirs[f.path].mode || f.content != theirs[f.path].content
	})
}

// commit makes a commit of the snapshot, with HEAD as its only parent so that it can be merged
// like any other. The ref, which stood at tip, goes on to a commit that keeps both.
//
// fast-import does all that in one process, which needs no identity and signs nothing.
func (s snapshot) commit(ctx context.Context, dir git.Dir, ref, tip, message string) (commit, next string, err error) {
	var script strings.Builder
	begin := func(mark, message string) {
		fmt.Fprintf(&script, "commit %s\nmark %s\ncommitter taskledger <taskledger@localhost> %d +0000\ndata %d\n%s\n",
			ref, mark, time.Now().Unix(), len(message)+1, message)
	}
	made := ":1"
	if s.head != "" && len(s.files) == 0 {
		made = s.head
		fmt.Fprintf(&script, "reset %s\nfrom %s\n\n", ref, made)
	} else {
		begin(made, message)
		s.describe(&script)
		script.WriteString("\nget-mark :1\n")
	}
	if tip != "" {
		begin(":2", "Keep a claim's checkpoints")
		fmt.Fprintf(&script, "from %s\nmerge %s\n\nget-mark :2\n", made, tip)
	}
	out, err := dir.WithInput(script.String()).
		Run(ctx, "-c", "core.fsyncMethod=batch", "fast-import", "--quiet", "--force")
	commits := strings.Fields(out)
	if made == s.head {
		commits = slices.Insert(commits, 0, made)
	}
	if err != nil || len(commits) == 0 {
		return "", "", cmp.Or(err, fmt.Errorf("git fast-import named no commit for %s", ref))
	}
	return commits[0], commits[len(commits)-1], nil
}

// describe writes the snapshot as fast-import reads a commit's parent and files.
func (s snapshot) describe(script *strings.Builder) {
	if s.head != "" {
		fmt.Fprintf(script, "from %s\n", s.head)
	}
	for _, f := range s.files {
		switch {
		case f.mode == git.ModeAbsent:
			fmt.Fprintf(script, "D %s\n", quote(f.path))
		case f.link:
			fmt.Fprintf(script, "M %s inline %s\ndata %d\n%s\n", f.mode, quote(f.path), len(f.content), f.content)
		default:
			fmt.Fprintf(script, "M %s %s %s\n", f.mode, f.content, quote(f.path))
		}
	}
}
