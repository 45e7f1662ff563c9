// Package checkpoint saves the files of a claim's worktree as commits under refs/taskledger/,
// and brings them back. It touches no index, HEAD, branch, stash or file, and runs no hook.
package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/system/keepalive"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/projections"
)

const (
	// patience bounds the wait for a checkpoint, where anything waits for one.
	patience = 10 * time.Second
	// maxRest bounds the pause of an unhurried keeper.
	maxRest = time.Second
	// gitLimit ends a git that hangs, as in a filter.
	gitLimit = 5 * time.Minute
	// pruneEvery is how often a process that goes on claiming prunes.
	pruneEvery = 24 * time.Hour
)

// Keeper makes the checkpoints of one process's claims, in the background. A nil Keeper,
// and the nil Claims that it gives, do nothing.
type Keeper struct {
	// unhurried has it rest between scans. closing ends that.
	unhurried bool
	closing   chan struct{}

	client *client.Client
	// worktree is the one that the process works in.
	worktree string
	every    time.Duration
	open     func() (*git.Repo, error)
	tell     func(sentence string)

	ctx             context.Context
	stop            func()
	listening, told sync.Once
	// saving holds the goroutines that Close waits for, and listeners those that it ends.
	saving, listeners sync.WaitGroup

	mu     sync.Mutex
	claims map[taskKey]*Claim
	// due holds, by worktree, the claims that wait for its next scan. A worktree is in it for as
	// long as a goroutine serves it.
	due    map[string][]*Claim
	pruned time.Time
	closed bool
}

type taskKey struct {
	list string
	id   events.TaskID
}

// NewKeeper returns nil outside a git worktree, and if checkpoints are off. It starts nothing
// before the first claim. tell is called at most once, if a checkpoint fails.
func NewKeeper(c *client.Client, tell func(sentence string)) *Keeper {
	folder, err := filepath.EvalSymlinks(c.Options().WorkDir)
	found, inGit := repo.Find(folder)
	if err != nil || !inGit || envvar.Checkpoints.Get() == "off" {
		return nil
	}
	k := &Keeper{
		client: c, worktree: found.Worktree, every: time.Minute, tell: tell, closing: make(chan struct{}),
		claims: map[taskKey]*Claim{}, due: map[string][]*Claim{},
	}
	k.ctx, k.stop = context.WithCancel(context.Background())
	k.open = sync.OnceValues(func() (*git.Repo, error) { return git.OpenToRead(k.ctx, k.worktree) })
	return k
}

// Unhurried has the keeper rest after each scan for three times as long as that took, so that
// a burst of calls does not compete with git. It is for a process that never waits for one.
func (k *Keeper) Unhurried() *Keeper {
	if k != nil {
		k.unhurried = true
	}
	return k
}

// Worktree is where a claim's files are. The zero value is the process's own.
type Worktree struct {
	Path string
	// Private holds paths, as git lists ignored ones, that stay out even if git stops ignoring them.
	Private []string
	// Orphaned is set if the files are those of an earlier claim, whose holder died.
	Orphaned *Orphan
}

// Orphan is a claim that got no last checkpoint, with the commit at which its work began.
type Orphan struct {
	Claim uint64
	Base  string
}

// Begin starts the checkpoints of a task's claim, which holder has just made. It does not wait
// for the first.
func (k *Keeper) Begin(holder *client.Client, task *projections.Row, in Worktree) *Claim {
	if k == nil {
		return nil
	}
	c := &Claim{
		keeper: k, holder: holder, task: taskKey{task.List, task.ID}, token: task.Claim,
		worktree: cmp.Or(in.Path, k.worktree), private: in.Private, ref: refOf(holder.Options().Ledger, task),
		message: fmt.Sprintf("Checkpoint of %s: %s", task.ID, task.Subject), began: fileTime(), orphan: in.Orphaned,
	}
	if found, ok := repo.Find(c.worktree); ok {
		c.headAtClaim = found.Commit()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return nil
	}
	k.listening.Do(k.listen)
	for _, earlier := range k.due[c.worktree] {
		if earlier.heir == nil && k.claims[earlier.task] != earlier {
			earlier.heir = c
		}
	}
	k.claims[c.task] = c
	k.request(c)
	return c
}

// listen asks for checkpoints each minute, and at the notes and ends that come from any process.
func (k *Keeper) listen() {
	k.listeners.Go(func() { keepalive.Run(k.ctx, k.every, nil, func(time.Time) { k.requestAll() }) })
	for _, eventType := range []events.Type{events.TaskNoted, events.TaskCompleted, events.TaskReleased} {
		k.listeners.Go(func() {
			for pause := time.Duration(0); wait.Sleep(k.ctx, pause) == nil; pause = time.Second {
				_ = k.client.Overhear(k.ctx, eventType, k.heard) // the minute's checkpoint covers a gap
			}
		})
	}
}

func (k *Keeper) heard(e *events.Event) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch c := k.claims[taskKey{e.List, e.Task}]; {
	case c == nil || e.Seq < c.token:
	case e.Type == events.TaskNoted:
		k.request(c)
	default:
		k.end(c)
	}
}

func (k *Keeper) requestAll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range k.claims {
		k.request(c)
	}
}

// end asks for a claim's last checkpoint. The caller holds the lock.
func (k *Keeper) end(c *Claim) {
	k.request(c)
	k.forget(c)
}

func (k *Keeper) forget(c *Claim) {
	if k.claims[c.task] == c {
		delete(k.claims, c.task)
	}
}

// Close makes the last checkpoint of each claim that is left, and waits a while for them.
func (k *Keeper) Close() {
	if k == nil {
		return
	}
	k.mu.Lock()
	if !k.closed {
		close(k.closing)
	}
	k.closed = true
	for _, c := range k.claims {
		k.end(c)
	}
	k.mu.Unlock()
	defer time.AfterFunc(patience, k.stop).Stop()
	k.saving.Wait()
	k.stop()
	k.listeners.Wait()
}
