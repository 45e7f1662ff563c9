// Package dispatch is the one way into a ledger. Every transport hands its requests to a
// Dispatcher, which validates and authorises them, and passes them to the ledger behind it.
// It knows neither the transport nor how the ledger is stored, so a client can link it.
package dispatch

import (
	"context"
	"errors"
	"log/slog"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/secrets"
)

// Request is a request as a transport received it.
type Request struct {
	Caller            Caller
	Ledger, Operation string
	// Body is an api.Request in JSON. It must not change until the reply.
	Body []byte
}

// Responder is a transport's way back to the caller of one request.
type Responder interface {
	// QueryStarted is called before a query runs, and never for a command. The query stops when
	// the context ends, and tells progress how far it has got.
	QueryStarted() (_ context.Context, progress func(done, total uint64))
	// Respond is called exactly once, perhaps on the writer's goroutine. It must not block.
	Respond(api.Reply[any])
}

// Dispatcher answers requests. Its fields must be set before the first one.
type Dispatcher struct {
	// Observe, if set, is told when a request begins, and returns a function to be told how it ended.
	Observe func(operation string) func(error)
	// Lasting, if set, picks out the `unavailable` errors that a retry will not cure, such as a full disk.
	Lasting func(error) bool
	// Log is told of panics. By default they show only in the reply.
	Log *slog.Logger
	// Retries turns away an attempt at a command that arrives after a later one.
	Retries Retries

	find     Finder
	provided map[*api.Handler]provider
	tails    tails
	// queries has an element for each query that is running.
	queries chan struct{}
}

// New returns a dispatcher for the ledgers that find gives.
func New(find Finder) *Dispatcher {
	d := &Dispatcher{
		Log:      slog.New(slog.DiscardHandler),
		find:     find,
		provided: map[*api.Handler]provider{},
		queries:  make(chan struct{}, maxQueries),
	}
	Provide(d, api.ListTokens, listTokens)
	Provide(d, api.Whoami, whoami)
	d.Retries.latest.limit = rememberedRetries
	return d
}

// Dispatch answers one request. It does not wait for the reply: a command goes straight into its
// ledger's queue, so one caller's commands keep their order, and a query gets its own goroutine.
func (d *Dispatcher) Dispatch(request Request, to Responder) {
	op, err := api.Lookup(request.Operation)
	if err != nil {
		to.Respond(d.reply(nil, err))
		return
	}
	observed := func(error) {}
	if d.Observe != nil {
		observed = d.Observe(op.Name)
	}
	var masked secrets.Kinds
	done := func(result any, err error) {
		observed(err)
		reply := d.reply(result, err)
		reply.Masked = masked
		to.Respond(reply)
	}
	c, err := d.accept(op, request)
	switch {
	case err != nil:
		done(nil, err)
	case op.Command != nil:
		d.command(op, c, &masked, done)
	default:
		d.query(op, c, to, done)
	}
}

// Do is Dispatch for a transport that has a goroutine for each request: it waits for the reply.
// The end of ctx stops a query, but not a command.
func (d *Dispatcher) Do(ctx context.Context, request Request, progress func(done, total uint64)) api.Reply[any] {
	to := waiter{ctx: ctx, progress: progress, reply: make(chan api.Reply[any], 1)}
	d.Dispatch(request, to)
	return <-to.reply
}

type waiter struct {
	ctx      context.Context
	progress func(done, total uint64)
	reply    chan api.Reply[any]
}

func (w waiter) QueryStarted() (context.Context, func(done, total uint64)) { return w.ctx, w.progress }
func (w waiter) Respond(reply api.Reply[any])                              { w.reply <- reply }

// accepted is a request that is valid and allowed, with its ledger.
type accepted struct {
	Scope
	request api.Request
}

// accept does the checks that all operations share, and finds the ledger.
func (d *Dispatcher) accept(op *api.Handler, in Request) (c accepted, err error) {
	if c.request, err = d.decodeRequest(op, in.Body); err != nil {
		return c, err
	}
	if c.LedgerName, err = commands.CleanName("ledger", in.Ledger); err != nil {
		return c, err
	}
	// This comes before the ledger is looked for, since a write would create it.
	if err := d.authorize(in.Caller, op, &c); err != nil {
		return c, err
	}
	c.Retry = c.request.Attempt > 0
	c.Target, err = d.find(c.LedgerName, op.Writes)
	if c.Target != nil {
		c.Target.Saw(c.Env)
	}
	if op == api.Status.Handler {
		return c, c.noteDamage(err)
	}
	// A restore is what makes a half-restored ledger usable again, and its caller has to sign in.
	if err == nil && c.Target != nil && op != api.Restore.Handler && op != api.Whoami.Handler {
		err = c.Target.Err()
	}
	return c, err
}

func (d *Dispatcher) decodeRequest(op *api.Handler, body []byte) (request api.Request, err error) {
	defer api.Recover(&err, d.Log, op.Name)
	return api.DecodeRequest(body)
}

// noteDamage lets status report damage, where any other operation would fail with it. It is given
// the error from finding the ledger, and returns it unless that was damage.
func (s *Scope) noteDamage(findErr error) error {
	cause := findErr
	if cause == nil && s.Target != nil {
		cause = s.Target.Err()
	}
	s.Damage, _ = errors.AsType[*events.Damage](cause)
	if s.Damage == nil {
		return findErr
	}
	return nil
}
