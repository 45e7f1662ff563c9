package engine

import (
	"context"
	"time"
	_ "time/tzdata" // for schedules, on a system without a zone database

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
)

// tick acts on the passing of time.
func (e *Engine) tick(ctx context.Context) error {
	// Heartbeats that are already here count before any lease is judged.
	if len(e.queue) > 0 {
		if err := e.commit(ctx); err != nil {
			return err
		}
	}
	now, state := e.clock(), e.Ledger().State
	if gap := now.Sub(e.lastTick); gap > stallAfter || gap < 0 {
		e.leases.reset(state, now)
	}
	if e.lastTick.Sub(now) > commands.ClockSlack {
		e.mendDeadlines(now)
	}
	e.lastTick = now
	for _, lapsed := range e.leases.expired(state, now) {
		e.enqueue(lapsed.lease.List, commands.Expiry(lapsed.lease, lapsed.heartbeat))
	}
	for list, command := range commands.Due(state, now) {
		e.enqueue(list, command)
	}
	if len(e.deferred) > 0 {
		if err := e.commit(ctx); err != nil {
			return err
		}
	}
	e.wake()
	e.dismiss(now)
	e.snapshotIfDue()
	return nil
}

// mendDeadlines brings back what a clock that ran ahead has put off.
func (e *Engine) mendDeadlines(now events.Time) {
	for list, command := range commands.AfterSetback(e.Ledger().State, now) {
		e.enqueue(list, command)
	}
}

// enqueue queues a command of the writer's own. A failed one comes up again on a
// later tick.
func (e *Engine) enqueue(list string, command commands.Command) {
	e.deferred = append(e.deferred, &Call{
		ID: NewID(), Command: command, Env: commands.Env{List: list, Actor: events.WriterName, Zone: time.LoadLocation},
		Reply: func(commands.Outcome) (any, error) { return nil, nil },
		Done: func(_ any, err error) {
			// Callers are told of these, and each tick would repeat the line.
			if err != nil && e.Err() == nil && !storage.Lasting(err) {
				e.options.Log.Warn("a timed command failed", "list", list, "error", err)
			}
		},
	})
}
