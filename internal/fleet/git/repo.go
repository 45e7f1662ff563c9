package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
)

// The oldest git that has `merge-tree --write-tree`.
const minMajor, minMinor = 2, 38

// Repo is a repository, as seen from the worktree in which a worker was started. Its
// Dir is the top of that worktree.
type Repo struct {
	Dir
	// CommonDir is the git folder that all worktrees share.
	CommonDir string
	// Within leads from the top of the worktree to the folder that was opened.
	Within string

	// local names the variables that tie git to one repository.
	local []string
	sign  bool
	turn  chan struct{}
}

// Open finds the repository around a folder. Its errors say what to do.
func Open(ctx context.Context, folder string) (*Repo, error) {
	if err := checkVersion(ctx, Dir{Path: folder}); err != nil {
		return nil, err
	}
	r, err := OpenToRead(ctx, folder)
	if err != nil {
		return nil, err
	}
	sign, _ := r.Run(ctx, "config", "--type=bool", "commit.gpgSign") // it fails if that is not set
	r.sign = sign == "true"
	// A new container has no user.name, and that must not cost the night's work.
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if r.Do(ctx, "var", role+"_IDENT") != nil {
			r.env = append(r.env, role+"_NAME=taskledger", role+"_EMAIL=taskledger@localhost")
		}
	}
	return r, nil
}

// OpenToRead is Open for a caller that neither commits nor merges, and so can do with less.
func OpenToRead(ctx context.Context, folder string) (*Repo, error) {
	r := &Repo{Dir: Dir{Path: folder}, turn: make(chan struct{}, 1)}
	local, err := r.Run(ctx, "rev-parse", "--local-env-vars")
	if err != nil {
		return nil, errNoRepository(folder, err)
	}
	// Like git itself for a submodule, keep the settings that the user gave.
	r.local = slices.DeleteFunc(strings.Fields(local), func(name string) bool {
		return name == "GIT_CONFIG_COUNT" || name == "GIT_CONFIG_PARAMETERS"
	})
	// With optional locks, `git status` would take the lock that a person's command needs.
	r.env = append(r.Untied(os.Environ()), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")

	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir",
		"--show-prefix")
	if err != nil {
		return nil, errNoRepository(folder, err)
	}
	lines := append(strings.Split(out, "\n"), "")
	r.Path, r.CommonDir, r.Within = filepath.Clean(lines[0]), filepath.Clean(lines[1]), lines[2]
	return r, nil
}

func checkVersion(ctx context.Context, d Dir) error {
	const hint = "Install git %d.%d or later, and put it first on PATH."
	out, err := d.Run(ctx, "version")
	if err != nil {
		return commands.Invalid.Errorf("worktrees need git: %v", err).WithHint(hint, minMajor, minMinor)
	}
	var major, minor int
	_, _ = fmt.Sscanf(out, "git version %d.%d", &major, &minor) // one that cannot be read is too old
	if major < minMajor || major == minMajor && minor < minMinor {
		return commands.Invalid.Errorf("%s is too old for worktrees", out).WithHint(hint, minMajor, minMinor)
	}
	return nil
}

func errNoRepository(folder string, cause error) error {
	return commands.Invalid.Errorf("worktrees need a repository that git accepts in %s: %v", folder, cause).
		WithHint("Start the worker in a repository's worktree, or leave out --worktree and the flags that imply it.")
}

// Untied drops the variables that a git hook exports. They would lead git in a task's
// worktree to the person's own branch and index.
func (r *Repo) Untied(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(r.local, name)
	})
}

// At runs git in the top folder of another worktree, and never in one around it.
func (r *Repo) At(worktree string) Dir {
	return Dir{Path: worktree, Limit: r.Limit, env: r.env}.WithEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(worktree))
}

// StatePath gives a path in the folder where workers keep their locks and records.
func (r *Repo) StatePath(names ...string) string {
	return filepath.Join(r.CommonDir, "taskledger-work", filepath.Join(names...))
}

// Checkout is a worktree that git knows of.
type Checkout struct {
	Path string
	// Branch is empty if its HEAD is detached.
	Head, Branch string
}

// Checkouts lists the repository's worktrees, the main one first.
func (r *Repo) Checkouts(ctx context.Context) (all []Checkout, err error) {
	out, err := r.Run(ctx, "worktree", "list", "--porcelain", "-z")
	for _, line := range Fields(out) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			all = append(all, Checkout{Path: filepath.Clean(path)})
		} else if branch, ok := strings.CutPrefix(line, "branch "+Heads); ok {
			all[len(all)-1].Branch = branch
		} else if head, ok := strings.CutPrefix(line, "HEAD "); ok {
			all[len(all)-1].Head = head
		}
	}
	return all, err
}

// Unfinished names the operation that waits for its user in a worktree's git folder,
// such as "rebase", or gives "".
func Unfinished(gitDir string) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Stat(filepath.Join(gitDir, sign[0])); err == nil {
			return sign[1]
		}
	}
	return ""
}
