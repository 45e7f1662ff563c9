// Package engine is a ledger's single writer. It decides commands against the
// state in memory, appends their events in groups, and replies once they are
// durable. Readers get the last durable state, and never wait for it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Engine writes one ledger.
type Engine struct {
	Presence Presence

	options Options
	journal *storage.Journal
	durable atomic.Pointer[replay.Ledger]
	writing atomic.Bool
	queue   chan *Call
	jobs    chan func()
	leases  leases
	restore restoring
	// retired is closed by Retire.
	retired chan struct{}

	expiries atomic.Uint64

	// These belong to the goroutine that calls Run or CatchUp.
	receipts  projections.Receipts
	deferred  []*Call
	waiting   map[string]*waitList
	snapshots snapshots
	lastTick  events.Time
}

// Open rebuilds a ledger's state from its snapshot and its log.
func Open(ctx context.Context, log storage.Log, options Options) (*Engine, error) {
	options = options.withDefaults()
	e := &Engine{
		options: options, journal: storage.NewJournal(log),
		queue: make(chan *Call, queueSize), jobs: make(chan func()), waiting: map[string]*waitList{},
		retired: make(chan struct{}),
	}
	e.durable.Store(replay.New(e.journal))
	if err := e.loadSnapshot(ctx); err != nil {
		return nil, err
	}
	if err := e.CatchUp(ctx); err != nil {
		return nil, err
	}
	if err := e.Expect(ctx, options.Acknowledged); err != nil || e.journal.Restoring().Seq != 0 {
		return e, err
	}
	return e, e.Ledger().CheckRedactions()
}

// CatchUp applies what has been appended by others. It is for a standby: it
// must not be called while Run runs.
func (e *Engine) CatchUp(ctx context.Context) error {
	ledger := e.Ledger().Fork()
	// Even after an error, the state must match the journal's place in the log.
	defer e.durable.Store(ledger)
	return e.journal.CatchUp(ctx, func(records []events.Record) error {
		for i := range records {
			ledger.Apply(&records[i])
		}
		e.receipts.Add(projections.ReceiptOf(records))
		return nil
	})
}

// Expect gives an *events.Damage unless the log has the given head in it.
func (e *Engine) Expect(ctx context.Context, head events.Head) error {
	ledger := e.Ledger()
	switch {
	case head.Seq == 0 || head == ledger.Head:
		return nil
	case head.Seq > ledger.Head.Seq:
		return &events.Damage{
			Seq:    ledger.Head.Seq + 1,
			Reason: "is missing: the log ends before the acknowledged head " + head.String(),
		}
	}
	for record, err := range e.journal.Read(ctx, []uint64{head.Seq}) {
		if err != nil {
			return err
		}
		if record.Hash != head.Hash {
			return &events.Damage{Seq: head.Seq, Reason: "is not the event that was acknowledged"}
		}
	}
	return nil
}

// Start makes the engine the writer. Commands queue from then on, until Run
// takes them.
func (e *Engine) Start(ctx context.Context) error {
	// A call that slipped in as the last Run ended has had its answer elsewhere.
	e.stop(nil)
	if e.options.Leader.NeedsFence() {
		if err := e.fence(ctx); err != nil {
			return err
		}
	}
	e.lastTick = e.clock()
	e.leases.reset(e.Ledger().State, e.lastTick)
	e.mendDeadlines(e.lastTick)
	// What fell due while no writer ran is in the very first answer.
	if err := e.tick(ctx); err != nil {
		return err
	}
	e.Presence.listen()
	e.writing.Store(true)
	return nil
}

// fence makes the next append of any earlier writer fail. That writer may still
// be appending, so it takes as many tries as it must.
func (e *Engine) fence(ctx context.Context) error {
	for {
		if err := e.resume(ctx); err != nil {
			return err
		}
		err := e.journal.Fence(ctx)
		if !errors.Is(err, storage.ErrConflict) {
			return err
		}
	}
}

// resume catches up after finding the stream further on. The confirmation
// comes second, so that a successor's fence cannot be read past.
func (e *Engine) resume(ctx context.Context) error {
	if err := e.CatchUp(ctx); err != nil {
		return err
	}
	return e.options.Leader.Confirm(ctx)
}

// Run writes, after Start, until ctx ends, which gives nil, or until it cannot
// go on. Start and Run may then be called again.
func (e *Engine) Run(ctx context.Context) (err error) {
	defer func() { e.stop(err) }()
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	// An append that has begun is seen through, so that a clean stop leaves no
	// caller in doubt.
	work := context.WithoutCancel(ctx)
	for err == nil && ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case call := <-e.queue:
			e.deferred = append(e.deferred, call)
			err = e.commit(work)
		case job := <-e.jobs:
			job()
		case <-ticker.C:
			err = e.tick(work)
		}
	}
	return err
}

// stop tells every caller that is left to try again.
func (e *Engine) stop(cause error) {
	e.writing.Store(false)
	for _, waits := range e.waiting {
		for _, waiter := range waits.waiters {
			waiter.call.Done(nil, waiter.refusal)
		}
	}
	clear(e.waiting)
	for call := e.next(); call != nil; call = e.next() {
		call.Done(nil, e.errStopped(cause))
	}
}

func (e *Engine) errStopped(cause error) error {
	if err := cmp.Or(cause, e.errRetired()); err != nil {
		return err
	}
	return commands.Unavailable.Errorf("the writer is stopping").WithHint("Try again.")
}

// Ledger is the last durable state. It never changes.
func (e *Engine) Ledger() *replay.Ledger { return e.durable.Load() }

// View is the durable state for a query. It holds every acknowledged command.
func (e *Engine) View(ctx context.Context) (replay.View, error) {
	if !e.writing.Load() {
		return replay.View{}, e.errStopped(nil)
	}
	ledger := e.Ledger()
	if err := e.options.Leader.Confirm(ctx); err != nil {
		return replay.View{}, err
	}
	return replay.View{Ledger: ledger, Clock: e.viewClock()}, nil
}

// Between runs job on the writer's goroutine, between two groups of commands.
func (e *Engine) Between(ctx context.Context, job func() error) error {
	done := make(chan error, 1)
	select {
	case e.jobs <- func() { done <- job() }:
		return <-done
	case <-e.retired:
		return api.ErrSwitching
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Damage returns the first damage that has been found in the log, or nil.
func (e *Engine) Damage() error { return e.journal.Damage() }

// Leases counts the claims and runs that are on a lease.
func (e *Engine) Leases() int { return e.leases.count() }

// Expiries counts the leases that this writer has found run out.
func (e *Engine) Expiries() uint64 { return e.expiries.Load() }

// Queued counts the commands that wait their turn.
func (e *Engine) Queued() int { return len(e.queue) }

func (e *Engine) clock() events.Time { return events.TimeOf(e.options.Now()) }

// viewClock is the machine's clock, even where the ledger's last event is dated later.
func (e *Engine) viewClock() projections.Clock {
	return projections.Clock{
		Now: e.clock(), LeaseExpires: e.leases.expires, Sightings: e.Presence.Sightings, Silent: e.Presence.Silent,
	}
}
