package dispatch

import (
	"context"
	"errors"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// Scope is what a provided operation has to work with.
type Scope struct {
	replay.View
	LedgerName string
	// Target is nil for a read of a ledger that does not exist.
	Target Ledger
	Env    commands.Env
	// Damage is set only for status, which answers despite it.
	Damage *events.Damage
	// Retry says that the request has been sent before.
	Retry bool
}

// Tokens gives the ledger's access tokens.
func (s Scope) Tokens() access.Table {
	if s.Target == nil {
		return nil
	}
	return s.Target.Tokens()
}

type provider func(ctx context.Context, scope Scope, args []byte) (any, error)

// Provide answers an operation that needs more than a view of the ledger, in place of any query
// that the table has for it. It must be called before the first request.
func Provide[Req, Res any](d *Dispatcher, op api.Op[Req, Res], answer func(context.Context, Scope, Req) (Res, error)) {
	d.provided[op.Handler] = func(ctx context.Context, scope Scope, args []byte) (any, error) {
		var request Req
		if err := api.Decode(args, &request); err != nil {
			return nil, err
		}
		return answer(ctx, scope, request)
	}
}

// query answers on a goroutine of its own, so that a slow one stalls nobody.
func (d *Dispatcher) query(op *api.Handler, c accepted, to Responder, done func(any, error)) {
	select {
	case d.queries <- struct{}{}:
	default:
		done(nil, commands.Unavailable.Errorf("the writer is overloaded: %d queries are running", maxQueries).
			WithHint("Try again shortly."))
		return
	}
	go func() {
		ctx, progress := to.QueryStarted()
		result, err := d.answer(ctx, op, c, progress)
		// A query whose files a redaction has replaced under it would report damage.
		if err != nil && op != api.Redact.Handler && c.Target != nil && errors.Is(c.Target.Err(), api.ErrSwitching) {
			result, err = nil, api.ErrSwitching
		}
		<-d.queries
		done(result, err)
	}()
}

func (d *Dispatcher) answer(
	ctx context.Context, op *api.Handler, c accepted, progress func(done, total uint64),
) (_ any, err error) {
	defer api.Recover(&err, d.Log, op.Name)
	if c.Target == nil {
		c.View = replay.View{Ledger: replay.Empty()}
	} else if c.View, err = c.Target.View(ctx); err != nil {
		return nil, err
	}
	c.ListName, c.Agent, c.Origin, c.Progress = c.Env.List, c.Env.Actor, c.Env.Origin, progress
	if op.Inbox {
		if err := c.Env.CheckInbox(c.State); err != nil {
			return nil, err
		}
	}
	if provided, ok := d.provided[op]; ok {
		return provided(ctx, c.Scope, c.request.Args)
	}
	if op.Query == nil {
		return nil, ErrNotLive(op.Name)
	}
	return op.Query(ctx, c.View, c.request.Args)
}
