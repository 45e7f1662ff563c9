// Package live puts running engines behind a dispatcher, and provides the operations that only a
// running writer can answer. The embedded server and a cluster's members both serve through it.
package live

import (
	"context"
	"log/slog"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/transport/inprocess"
	"github.com/taskledger/taskledger/replay"
)

// Finder finds a ledger's engine. Unless create is set, it gives nil for one that does not exist.
type Finder func(ledger string, create bool) (*engine.Engine, error)

// Ledgers are the ledgers that one process writes. Transports hand their requests to its Dispatcher.
type Ledgers struct {
	Dispatcher *dispatch.Dispatcher
	// Feeds carries their events to subscribers in this process.
	Feeds inprocess.Feeds
	find  Finder
}

// New returns the ledgers that find gives.
func New(find Finder, log *slog.Logger) *Ledgers {
	d := dispatch.New(func(name string, create bool) (dispatch.Ledger, error) {
		found, err := find(name, create)
		if found == nil {
			return nil, err
		}
		return ledger{found}, err
	})
	d.Log = log
	d.Lasting = storage.Lasting
	provide(d)
	return &Ledgers{Dispatcher: d, find: find}
}

// Engine finds a ledger's engine. It is nil if the ledger does not exist.
func (l *Ledgers) Engine(name string) (*engine.Engine, error) { return l.find(name, false) }

// ledger is an engine as a dispatch.Ledger.
type ledger struct{ engine *engine.Engine }

func (l ledger) Err() error           { return l.engine.Err() }
func (l ledger) Tokens() access.Table { return l.engine.Tokens() }
func (l ledger) Saw(env commands.Env) { l.engine.Presence.Saw(env) }

func (l ledger) View(ctx context.Context) (replay.View, error) { return l.engine.View(ctx) }

func (l ledger) Submit(c dispatch.Command) {
	l.engine.Submit(&engine.Call{
		ID: c.ID, Digest: c.Digest, Command: c.Command, Env: c.Env, Wait: c.Wait, Reply: c.Reply, Done: c.Done,
	})
}
