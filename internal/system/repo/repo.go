// Package repo finds the git repository around a folder. It reads git's files
// itself where it can, because running git would double the time of a CLI call.
package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
)

// Repo is one worktree of a repository.
type Repo struct {
	Worktree string
	// GitDir is this worktree's own git folder, and CommonDir the one that all
	// worktrees share.
	GitDir, CommonDir string
}

// Find returns the worktree that holds dir, which must be absolute.
func Find(dir string) (Repo, bool) {
	for {
		gitDir := filepath.Join(dir, ".git")
		if target, ok := strings.CutPrefix(read(gitDir), "gitdir: "); ok {
			gitDir = from(dir, target)
		}
		if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err == nil {
			return Repo{
				Worktree:  dir,
				GitDir:    gitDir,
				CommonDir: from(gitDir, read(filepath.Join(gitDir, "commondir"))),
			}, true
		}
		if filepath.Dir(dir) == dir {
			return Repo{}, false
		}
		dir = filepath.Dir(dir)
	}
}

// Origin describes this process and the worktree around dir, as far as known.
func Origin(dir string) *events.Origin {
	// Origins are compared, so one worktree must have one path.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	host, _ := os.Hostname()
	origin := &events.Origin{Host: host, PID: os.Getpid(), Worktree: dir}
	if repo, ok := Find(dir); ok {
		origin.Worktree = repo.Worktree
		origin.Branch, origin.Commit = repo.readHead()
		if origin.Branch == inReftable {
			origin.Branch, origin.Commit = repo.askHead()
		}
	}
	return origin
}

// inReftable stands in HEAD for the branch where the refs are in a format that only git reads.
const inReftable = ".invalid"

// Commit gives the commit that is checked out, or "" if git's files do not tell.
func (r Repo) Commit() string {
	if _, commit := r.readHead(); events.IsCommit(commit) {
		return commit
	}
	return ""
}

func (r Repo) readHead() (branch, commit string) {
	head := read(filepath.Join(r.GitDir, "HEAD"))
	ref, onBranch := strings.CutPrefix(head, "ref: ")
	if !onBranch {
		return "", head
	}
	branch = strings.TrimPrefix(ref, "refs/heads/")
	commit = read(filepath.Join(r.CommonDir, ref))
	if commit != "" {
		return branch, commit
	}
	for line := range strings.SplitSeq(read(filepath.Join(r.CommonDir, "packed-refs")), "\n") {
		if commit, ok := strings.CutSuffix(line, " "+ref); ok {
			return branch, commit
		}
	}
	return branch, ""
}

func (r Repo) askHead() (branch, commit string) {
	ask := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"--git-dir", r.GitDir}, args...)...)
		// A hook's variables may name another repository.
		cmd.Env = slices.DeleteFunc(
			os.Environ(),
			func(variable string) bool { return strings.HasPrefix(variable, "GIT_") },
		)
		out, _ := cmd.Output() // each question has no answer in some state of HEAD
		return strings.TrimSpace(string(out))
	}
	ref := ask("symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), ask("rev-parse", "--quiet", "--verify", "HEAD")
}

// read gives a small file's text, or "" if there is none.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

func from(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
