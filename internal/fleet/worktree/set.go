// Package worktree gives each task a git worktree and a branch, brings in the code
// that the task waited for, and commits what its command leaves.
//
// Nothing here deletes a commit, or a file that a person may have made. Whatever is
// in doubt is kept, and the worker is told.
package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/system/disk"
)

const (
	// folderName lies in the main worktree rather than in the git folder, where agents
	// refuse to edit files.
	folderName = ".taskledger-worktrees"
	// branchPrefix begins the name of each task's branch.
	branchPrefix = "taskledger/"
)

// Set holds the worktrees of one list's tasks.
type Set struct {
	repo   *git.Repo
	folder string
	// prefix tells the tasks of other lists and ledgers apart.
	prefix string
	// Tell is given a sentence about anything that was kept or moved.
	Tell func(sentence string)
}

// NewSet names the worktrees of a list. It changes nothing.
func NewSet(repo *git.Repo, ledger, list string) *Set {
	s := &Set{repo: repo, folder: filepath.Join(repo.Path, folderName), Tell: func(string) {}}
	// Workers in different worktrees must agree on where a task's lies.
	if filepath.Base(repo.CommonDir) == ".git" {
		s.folder = filepath.Join(filepath.Dir(repo.CommonDir), folderName)
	}
	if ledger != api.DefaultLedger {
		s.prefix = ledger + "." + list + "."
	} else if list != api.DefaultList {
		s.prefix = list + "."
	}
	return s
}

// Folder is where the worktrees lie.
func (s *Set) Folder() string { return s.folder }

// Prefixes give, followed by a task's ID, its usual folder and branch.
func (s *Set) Prefixes() (folder, branch string) {
	return s.folder + string(filepath.Separator) + s.prefix, branchPrefix + s.prefix
}

// TaskOf gives the task that a branch is named after, or zero if it is none of this list's.
func (s *Set) TaskOf(branch string) events.TaskID {
	name, ours := strings.CutPrefix(branch, branchPrefix+s.prefix)
	name, suffix, _ := strings.Cut(name, "-")
	plain := strings.Trim(suffix, "-0123456789abcdefghijklmnopqrstuvwxyz") == ""
	if id, ok := events.ParseTaskID(name); ok && ours && plain && name == id.String() {
		return id
	}
	return 0
}

// Install makes the workers' folder in the repository, and hides the worktrees from
// git in the one place that `git clean` leaves alone.
func (s *Set) Install(ctx context.Context) error {
	exclude, line := filepath.Join(s.repo.CommonDir, "info", "exclude"), "/"+folderName+"/"
	if err := errors.Join(os.MkdirAll(s.repo.StatePath(), 0o700),
		os.MkdirAll(filepath.Dir(exclude), 0o777)); err != nil {
		return err
	}
	lock, err := s.repo.Lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	text, _ := os.ReadFile(exclude) // there may be none yet
	if slices.Contains(strings.Fields(string(text)), line) {
		return nil
	}
	file, err := os.OpenFile(exclude, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + line + "\n")
	return errors.Join(err, file.Close())
}

// Task names a task for good. Its ID alone comes again in a new or restored ledger.
type Task struct {
	ID        events.TaskID `json:"id"`
	CreatedAt events.Time   `json:"createdAt"`
}

// record is what the repository remembers of a task's worktree, through any kill.
type record struct {
	Task Task `json:"task"`
	// Start is where the task started: its base, with all that it waited for.
	Start string `json:"start"`
	// Onto is the commit of the target that Start has, if the task is to land.
	Onto string `json:"onto,omitempty"`
	// Saved is the commit that was last saved here, or brought here from elsewhere.
	Saved string `json:"saved,omitempty"`
	// CheckedOut is false until the worktree has all its files.
	CheckedOut bool `json:"checkedOut,omitempty"`
	// Visited holds the commits that it has had for checks since it last had the task's branch.
	Visited []string `json:"visited,omitempty"`
	// Prepared says that the worker's prepare command has run on what it holds.
	Prepared bool `json:"prepared,omitempty"`
	// Preparing says that this command has begun. Unprepared holds the paths that had
	// changed before it did.
	Preparing  bool     `json:"preparing,omitempty"`
	Unprepared []string `json:"unprepared,omitempty"`
	// Private holds what git ignored after that command, such as a copied .env.
	Private []string `json:"private,omitempty"`
	// Aside holds the other ignored paths, while they are kept from a check.
	Aside []string `json:"aside,omitempty"`
	// Strays holds the commits that its commands put aside, and that they have been told of.
	Strays []string `json:"strays,omitempty"`
	// Conflicted is the time of change that files were given when they were left in conflict.
	Conflicted int64 `json:"conflicted,omitempty"`
}

// Tree is one task's worktree and branch, which need not exist yet.
type Tree struct {
	Path, Branch string

	set    *Set
	name   string
	git    git.Dir
	opened bool
	// New says that Open has just made the branch, so that it has none of the task's work.
	New bool
	record
}

// Dir is the folder that stands for the worker's own in the worktree.
func (t *Tree) Dir() string { return filepath.Join(t.Path, t.set.repo.Within) }

// Twin returns a second worktree for the same task, which has none of the first one's files.
func (t *Tree) Twin() *Tree {
	twin := t.set.tree(t.name + "-target")
	twin.load()
	twin.record.Task = t.record.Task
	return twin
}

// Task gives the task that the worktree belongs to.
func (t *Tree) Task() Task { return t.record.Task }

func (s *Set) tree(name string) *Tree {
	path := filepath.Join(s.folder, name)
	return &Tree{Path: path, Branch: branchPrefix + name, set: s, name: name, git: s.repo.At(path)}
}

func (t *Tree) recordPath() string { return t.set.repo.StatePath(t.name + ".json") }

// load reads the record. One that a power cut has emptied is as good as none.
func (t *Tree) load() {
	text, _ := os.ReadFile(t.recordPath())
	t.record = (record{})
	if json.Unmarshal(text, &t.record) != nil {
		t.record = record{}
	}
}

func (t *Tree) store() error {
	text, _ := json.Marshal(t.record) // it holds only strings and numbers
	return disk.Replace(t.recordPath(), text)
}

// Recorded returns the worktrees that this repository has for the list's name, of this
// ledger or of an earlier one.
func (s *Set) Recorded() (trees []*Tree) {
	entries, _ := os.ReadDir(s.repo.StatePath()) // without the folder there are none
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), ".json")
		if ok && s.TaskOf(branchPrefix+name) != 0 {
			tree := s.tree(name)
			tree.load()
			trees = append(trees, tree)
		}
	}
	return trees
}

// Find returns a task's worktree. If another ledger has left one or a branch under the
// usual name, the task gets a name of its own. worked reports whether the ledger has
// seen this task run on a branch, which then needs no record to be its own.
func (s *Set) Find(ctx context.Context, task Task, worked func(branch string) (bool, error)) (*Tree, error) {
	usual := s.tree(s.prefix + task.ID.String())
	own := s.tree(usual.name + "-" + strconv.FormatInt(int64(task.CreatedAt), 36))
	for _, tree := range []*Tree{own, usual} {
		tree.load()
		if tree.record.Task == task {
			return tree, nil
		}
	}
	tip, err := s.repo.Resolve(ctx, git.Heads+usual.Branch)
	if err != nil {
		return nil, err
	}
	recorded, taken := usual.record.Task != Task{}, tip != "" || exists(usual.Path)
	usable := !taken
	if taken && !recorded {
		usable, err = worked(usual.Branch)
	} else if recorded && !usual.CheckedOut {
		usable = false // another ledger's worker is about to make it
	}
	tree := own
	if usable {
		tree = usual
	}
	// One that is there without a record is whole, and must not be made anew.
	tree.record = record{Task: task, CheckedOut: exists(tree.Path)}
	return tree, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// lock keeps other workers out of the worktree while git changes it, and makes this one
// wait for any git that a killed worker left running.
func (t *Tree) lock(ctx context.Context) (release func(), err error) {
	lock, err := git.LockFile(ctx, t.set.repo.StatePath(t.name+".lock"))
	if err != nil {
		return nil, err
	}
	free := t.git
	t.git = free.Holding(lock)
	return func() {
		t.git = free
		lock.Release()
	}, nil
}
