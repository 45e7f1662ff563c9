package checkpoint

import (
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
)

var Prune = prune

func (k *Keeper) Client() *client.Client { return k.client }

func (k *Keeper) SetInterval(every time.Duration) { k.every = every }

// Delay holds scans back, as one that is under way does.
func (k *Keeper) Delay() (resume func()) {
	k.due[k.worktree] = nil
	return func() { k.serve(k.worktree) }
}

func (c *Claim) Recorded() *events.Work { return c.recorded.Load() }

func (c *Claim) Ref() string { return c.ref }
