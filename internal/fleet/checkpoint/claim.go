package checkpoint

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/projections"
)

// Claim is the series of checkpoints of one claim.
type Claim struct {
	keeper                 *Keeper
	holder                 *client.Client
	task                   taskKey
	token                  uint64
	worktree, ref, message string
	private                []string
	orphan                 *Orphan
	// began and headAtClaim tell the first scan, which the agent does not wait for, from
	// the agent's first changes.
	began       time.Time
	headAtClaim string

	// latest is closed once the checkpoint that was last asked for is over, and due says that
	// this has not begun. They and heir are under the keeper's lock.
	latest chan struct{}
	due    bool
	heir   *Claim
	// recorded is the work of the last checkpoint that the ledger has.
	recorded atomic.Pointer[events.Work]

	// The rest belongs to the goroutine that serves the worktree. last is nil before the first checkpoint.
	first, last *snapshot
	base, tip   string
}

// Flush makes a checkpoint, unless the claim has had its last, and waits a while for it. It
// returns what has changed since the claim, or nil if that is not known.
func (c *Claim) Flush() *events.Work {
	if c == nil {
		return nil
	}
	k := c.keeper
	k.mu.Lock()
	k.request(c)
	done := c.latest
	k.mu.Unlock()
	select {
	case <-done:
		return c.recorded.Load()
	case <-time.After(patience):
		return nil
	}
}

// End asks for the claim's last checkpoint, and does not wait for it.
func (c *Claim) End() {
	if c != nil {
		c.keeper.mu.Lock()
		defer c.keeper.mu.Unlock()
		c.keeper.end(c)
	}
}

// Drop ends the series without a further checkpoint.
func (c *Claim) Drop() {
	if c != nil {
		c.keeper.mu.Lock()
		defer c.keeper.mu.Unlock()
		c.keeper.forget(c)
	}
}

// save makes a checkpoint of a scan, unless the last one has the same files.
func (c *Claim) save(ctx context.Context, dir git.Dir, files snapshot) error {
	if c.last == nil {
		if err := c.record(ctx, dir, files.before(c.began, c.headAtClaim)); err != nil {
			return err
		}
	}
	if err := c.adoptOrphan(ctx, dir); err != nil {
		return err
	}
	if c.last.equal(files) {
		return nil
	}
	return c.record(ctx, dir, files)
}

func (c *Claim) record(ctx context.Context, dir git.Dir, files snapshot) error {
	commit, tip, err := files.commit(ctx, dir, c.ref, c.tip, c.message)
	if err != nil {
		return err
	}
	c.first, c.base, c.tip = cmp.Or(c.first, &files), cmp.Or(c.base, commit), tip
	work := events.Work{Base: c.base, Commit: commit, Branch: files.branch}
	// Throwing away what was there at the claim is no work, and must not stand in for what it lost.
	if !files.within(*c.first) {
		if err := dir.Measure(ctx, &work); err != nil {
			return err
		}
	}
	if err := c.tellLedger(ctx, c.token, work); err != nil {
		return err
	}
	c.last = &files
	c.recorded.Store(&work)
	return nil
}

// adoptOrphan makes this claim's first checkpoint the last of the claim that left those files.
func (c *Claim) adoptOrphan(ctx context.Context, dir git.Dir) error {
	orphan := c.orphan
	if orphan == nil {
		return nil
	}
	c.orphan = nil
	work := events.Work{Base: orphan.Base, Commit: c.base, Branch: c.first.branch}
	if err := dir.Measure(ctx, &work); err != nil || work.Files == 0 {
		return err
	}
	return c.tellLedger(ctx, orphan.Claim, work)
}

func (c *Claim) tellLedger(ctx context.Context, claim uint64, work events.Work) error {
	return c.holder.Checkpoint(ctx, commands.Checkpoint{
		ID:           projections.Ref(c.task.id.String()),
		Checkpointed: events.Checkpointed{Claim: claim, Ref: c.ref, Worktree: c.worktree, Work: work},
	})
}
