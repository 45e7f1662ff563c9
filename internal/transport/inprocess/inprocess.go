// Package inprocess answers requests with no server: from an export, from state in memory, for a
// folder that has no ledger yet, or in the writer itself. They pass through a dispatcher like any others.
package inprocess

import (
	"context"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/transport"
)

// switchPause paces a call that waits for a redaction to put its files in place.
const switchPause = 20 * time.Millisecond

// direct is a transport to a dispatcher in this process.
type direct struct {
	dispatcher *dispatch.Dispatcher
	ledger     string
}

func to(ledger dispatch.Ledger) direct {
	// There is only one ledger here, so any name finds it.
	only := func(string, bool) (dispatch.Ledger, error) { return ledger, nil }
	return direct{dispatch.New(only), api.DefaultLedger}
}

func (d direct) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	body, err := events.Marshal(&request)
	if err != nil {
		return commands.AsError(err)
	}
	in := dispatch.Request{Ledger: d.ledger, Operation: op.Name, Body: body}
	for {
		reply := d.dispatcher.Do(ctx, in, transport.Progress(ctx))
		if reply.Error == api.ErrSwitching {
			if interrupted := wait.Sleep(ctx, switchPause); interrupted == nil {
				continue
			}
		}
		return read(api.EncodeReply(reply))
	}
}

func (direct) Subscribe(context.Context, events.Type) (transport.Feed, error) {
	return nil, transport.ErrNotLive
}

func (direct) Probe(context.Context, api.Request) (transport.Probed, error) {
	return transport.Probed{}, dispatch.ErrNotLive(api.Status.Name)
}

func (direct) Live() bool   { return false }
func (direct) Remote() bool { return false }
func (direct) Close()       {}

// unserved is the part of a dispatch.Ledger that only a server has any use for.
type unserved struct{}

func (unserved) Err() error           { return nil }
func (unserved) Saw(commands.Env)     {}
func (unserved) Tokens() access.Table { return nil }
