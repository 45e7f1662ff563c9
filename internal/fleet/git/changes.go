package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// The modes that git records for a path.
const (
	ModeAbsent     = "000000"
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// MaxNewFile bounds a file that a task adds, in bytes. A larger one is nearly always a
// build's output, and would stay in the repository for good.
const MaxNewFile = 10 << 20

// Change is a path that differs between two states.
type Change struct {
	Path             string
	OldMode, NewMode string
	// OldBlob and NewBlob name the contents. In a Status, the new one is the index's.
	OldBlob, NewBlob string
	// Untracked is set for a path that is not in the index. That of a nested
	// repository ends in a slash.
	Untracked bool
	Unmerged  bool
	// DirtySubmodule says that a submodule has changes that it has not committed.
	DirtySubmodule bool
}

// Added reports whether the path is new.
func (c Change) Added() bool { return c.OldMode == ModeAbsent }

// Paths gives the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// Covers reports whether a path is among some ignored ones, or lies in a folder that is.
func Covers(ignored []string, path string) bool {
	return slices.ContainsFunc(ignored, func(entry string) bool {
		return path == entry || strings.HasSuffix(entry, "/") && strings.HasPrefix(path, entry)
	})
}

// Status is how a worktree stands.
type Status struct {
	// Branch is empty if HEAD is detached.
	Head, Branch string
	// Changes are from HEAD to the files.
	Changes []Change
	// Ignored holds ignored files and folders, if they were asked for.
	Ignored []string
}

// Tracked gives the changes to files that git tracks.
func (s Status) Tracked() []Change {
	return slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return c.Untracked })
}

// Status looks at a worktree. More arguments for `git status` may follow.
func (d Dir) Status(ctx context.Context, more ...string) (Status, error) {
	out, err := d.Run(ctx, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none",
	}, more...)...)
	if err != nil {
		return Status{}, err
	}
	return parseStatus(out)
}

func parseStatus(out string) (s Status, err error) {
	for _, line := range Fields(out) {
		kind, rest, _ := strings.Cut(line, " ")
		ordinary, unmerged := strings.SplitN(rest, " ", 8), strings.SplitN(rest, " ", 10)
		switch {
		case kind == "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok {
				s.Head = head
			} else if branch, ok := strings.CutPrefix(rest, "branch.head "); ok && branch != "(detached)" {
				s.Branch = branch
			}
		case kind == "!":
			s.Ignored = append(s.Ignored, rest)
		case kind == "?":
			s.Changes = append(s.Changes, Change{Path: rest, OldMode: ModeAbsent, Untracked: true})
		case kind == "1" && len(ordinary) == 8: // XY sub mH mI mW hH hI path
			s.Changes = append(s.Changes, Change{
				Path: ordinary[7], OldMode: ordinary[2], NewMode: ordinary[4], OldBlob: ordinary[5],
				NewBlob:        ordinary[6],
				DirtySubmodule: strings.ContainsAny(ordinary[1], "MU"),
			})
		case kind == "u" && len(unmerged) == 10: // XY sub m1 m2 m3 mW h1 h2 h3 path
			s.Changes = append(s.Changes,
				Change{Path: unmerged[9], OldMode: unmerged[3], NewMode: unmerged[5], Unmerged: true})
		default:
			return s, fmt.Errorf("git status printed %q", line)
		}
	}
	return s, nil
}

// Diff gives the changes between two commits, or from one commit to the tracked files.
func (d Dir) Diff(ctx context.Context, commits ...string) ([]Change, error) {
	out, err := d.Run(ctx, slices.Concat(
		[]string{"diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}, commits, []string{
			"--",
		},
	)...)
	if err != nil {
		return nil, err
	}
	return parseDiff(out)
}

// DiffEach gives the changes from the first commit of each pair to the second, in one process.
// The first is empty for a commit that has no parent.
func (d Dir) DiffEach(ctx context.Context, pairs [][2]string) ([][]Change, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, pair := range pairs {
		input.WriteString(strings.TrimSpace(pair[1]+" "+pair[0]) + "\n")
	}
	out, err := d.WithInput(input.String()).Run(ctx, "diff-tree", "--stdin", "--always", "--root", "-r", "--raw", "-z",
		"--no-abbrev", "--no-renames", "--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	var diffs [][]Change
	for fields := Fields(out); len(fields) > 0; { // a commit, and then two for each of its changes
		end := 1
		for end+1 < len(fields) && strings.HasPrefix(fields[end], ":") {
			end += 2
		}
		changes, err := parseChanges(fields[1:end])
		if err != nil {
			return nil, err
		}
		diffs, fields = append(diffs, changes), fields[end:]
	}
	if len(diffs) != len(pairs) {
		return nil, fmt.Errorf("git diff-tree compared %d of %d commits", len(diffs), len(pairs))
	}
	return diffs, nil
}

// Additions gives each file that was added by a commit which head has and others do not.
func (d Dir) Additions(ctx context.Context, head string, others []string) ([]Change, error) {
	out, err := d.Run(ctx, slices.Concat([]string{
		"log", "--format=", "--no-show-signature", "--raw", "-z", "--no-abbrev", "--no-renames",
		"--diff-filter=A", head, "--not",
	}, others, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	return parseDiff(out)
}

func parseDiff(out string) ([]Change, error) { return parseChanges(Fields(out)) }

func parseChanges(fields []string) (changes []Change, err error) {
	for pair := range slices.Chunk(fields, 2) {
		about := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(pair) < 2 || len(about) < 4 {
			return nil, fmt.Errorf("git diff printed %q", pair[0])
		}
		changes = append(changes, Change{
			Path: pair[1], OldMode: about[0], NewMode: about[1], OldBlob: about[2], NewBlob: about[3],
		})
	}
	return changes, nil
}
