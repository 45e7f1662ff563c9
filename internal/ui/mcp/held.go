package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/system/keepalive"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// callsAtOnce bounds the heartbeats or releases that are in flight.
const callsAtOnce = 64

// heldTasks keeps a connection's claims alive.
type heldTasks struct {
	mu     sync.Mutex
	claims map[events.TaskID]claim
	// checkpoints saves the files of the connection's worktree for each of them.
	checkpoints *checkpoint.Keeper
	// These hold the ended claims that the model has yet to be told of: those that were
	// taken from it, and those that it completed or released from its shell.
	lost, finished []events.TaskID
	// trouble is what else it has yet to be told.
	trouble string
}

type claim struct {
	ledger *client.Client
	task   events.TaskID
	token  uint64
	files  *checkpoint.Claim
}

func (c claim) ref() projections.Ref { return projections.Ref(c.task.String()) }

func (c claim) authority() commands.Authority { return commands.Authority{Claim: c.token} }

// track starts or stops renewing a task, by the state in which a command left it.
func (h *heldTasks) track(ledger *client.Client, task *projections.Row) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claims == nil {
		h.claims = map[events.TaskID]claim{}
	}
	switch before := h.claims[task.ID]; {
	case ledger.Holds(task):
		if before.token != task.Claim {
			before.files.End()
			files := h.checkpoints.Begin(ledger, task, checkpoint.Worktree{})
			h.claims[task.ID] = claim{ledger, task.ID, task.Claim, files}
		}
	case before.token > task.Version:
		return // a later claim's reply has overtaken this one
	default:
		before.files.End()
		delete(h.claims, task.ID)
	}
	same := func(id events.TaskID) bool { return id == task.ID }
	h.lost, h.finished = slices.DeleteFunc(h.lost, same), slices.DeleteFunc(h.finished, same)
}

// renew sends heartbeats until ctx ends. It never gives up on a server that is
// away, since the next one gives each lease its full time again.
func (h *heldTasks) renew(ctx context.Context, lease time.Duration) {
	keepalive.Run(ctx, lease/4, nil, func(time.Time) { h.heartbeat(ctx) })
}

func (h *heldTasks) heartbeat(ctx context.Context) {
	h.each(func(c claim) {
		_, err := c.ledger.Heartbeat(ctx, commands.Heartbeat{ID: c.ref(), Authority: c.authority()})
		if errors.Is(err, commands.ClaimLost) {
			h.drop(c, c.endedByHolder(ctx))
		}
	})
}

func (h *heldTasks) none() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.claims) == 0
}

func (h *heldTasks) drop(c claim, byHolder bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.claims[c.task] != c {
		return // a call through this connection ended it
	}
	c.files.End()
	delete(h.claims, c.task)
	if byHolder {
		h.finished = append(h.finished, c.task)
	} else {
		h.lost = append(h.lost, c.task)
	}
}

// endedByHolder reports whether a claim was ended with its token or under its name,
// and not by force or by its lease. It gives false if it cannot tell.
func (c claim) endedByHolder(ctx context.Context) bool {
	for record, err := range c.ledger.History(ctx, replay.History{ID: c.ref(), Since: &replay.Point{Seq: c.token}}) {
		if err != nil {
			return false
		}
		switch end := record.Data.(type) {
		case *events.Completed:
			return !end.Forced
		case *events.Deleted:
			return !end.Forced
		case *events.Released:
			return !end.Forced && end.Reason == events.ReasonReleased
		}
	}
	return false
}

// giveBack leaves the tasks pending and interrupted.
func (h *heldTasks) giveBack(ctx context.Context) {
	h.each(func(c claim) {
		// If this fails, the lease runs out to the same effect.
		release := commands.Release{ID: c.ref(), Reason: events.ReasonDisconnected, Authority: c.authority()}
		_, _ = c.ledger.Release(ctx, release)
	})
}

func (h *heldTasks) each(do func(claim)) {
	h.mu.Lock()
	claims := slices.Collect(maps.Values(h.claims))
	h.mu.Unlock()
	var group errgroup.Group
	group.SetLimit(callsAtOnce)
	for _, c := range claims {
		group.Go(func() error { do(c); return nil })
	}
	_ = group.Wait()
}

// news tells of lost claims, once, so that the model stops before it has done
// all of another agent's work.
func (h *heldTasks) news() (news string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	tell := func(format string, ids []events.TaskID) {
		if len(ids) > 0 {
			news += fmt.Sprintf(format, commands.JoinIDs(slices.Sorted(slices.Values(ids)), ", "))
		}
	}
	tell("Your claim on %s has ended. Check with TaskGet before you do more on it.\n\n", h.lost)
	tell("Finished or given back from a shell: %s.\n\n", h.finished)
	news += h.trouble
	h.lost, h.finished, h.trouble = nil, nil, ""
	return news
}

// tell has the next answer begin with a sentence.
func (h *heldTasks) tell(sentence string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trouble += render.Line(sentence) + " Go on with your work, and tell the user.\n\n"
}
