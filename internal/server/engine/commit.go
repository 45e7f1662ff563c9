package engine

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// group is the commands that share one append. Their events are applied to a
// fork, which becomes the state only if the append succeeds.
type group struct {
	ledger   *replay.Ledger
	calls    []*Call
	records  []events.Record
	receipts []projections.Receipt
	ids      map[string]bool
	bytes    int
}

// commit decides all the calls that wait, appends their events, and replies.
// An error means that the writer must stop.
func (e *Engine) commit(ctx context.Context) error {
	for alone := 0; ; alone-- {
		most := queueSize
		if alone > 0 {
			most = 1
		}
		g := e.gather(ctx, most)
		err := e.append(ctx, g)
		if errors.Is(err, storage.ErrLimit) && len(g.calls) > 1 {
			// Each is decided again by itself, so that only those over the limit are refused.
			e.deferred, alone = append(g.calls, e.deferred...), len(g.calls)+1
			continue
		}
		if errors.Is(err, storage.ErrConflict) {
			// A foreign message, most likely. Decide them all again after it.
			err = e.resume(ctx)
			if err == nil {
				e.leases.reset(e.Ledger().State, e.clock())
				e.deferred = append(g.calls, e.deferred...)
				continue
			}
		}
		if err != nil {
			for _, call := range g.calls {
				call.Done(nil, err)
			}
			// Nothing was stored, and reads must go on.
			if !storage.Lasting(err) {
				return err
			}
		} else {
			e.reply(g)
		}
		if len(e.deferred) == 0 {
			return nil
		}
	}
}

func (e *Engine) gather(ctx context.Context, most int) *group {
	g := &group{ledger: e.Ledger().Fork(), ids: map[string]bool{}}
	var retries []*Call
	for len(g.records) < events.MaxEvents && len(g.calls) < most && g.bytes < groupBytes {
		call := e.next()
		if call == nil {
			break
		}
		if receipt, ok := e.receipts.Find(call.ID); ok {
			go func() { call.Done(e.repeat(ctx, call, receipt)) }()
		} else if g.ids[call.ID] {
			// A retry has caught up with its original, whose fate is still open.
			retries = append(retries, call)
		} else {
			call.result, call.err = e.decide(g, call)
			g.calls = append(g.calls, call)
		}
	}
	e.deferred = append(e.deferred, retries...)
	return g
}

func (e *Engine) decide(g *group, call *Call) (any, error) {
	if err := e.Err(); err != nil {
		return nil, err
	}
	clock := e.viewClock()
	call.Env.Now = clock.Now
	decision, err := e.decision(call, g.ledger.State)
	if err != nil {
		return nil, err
	}
	records, err := seal(call, decision.Events, g.ledger.Head)
	if err != nil {
		return nil, err
	}
	for i := range records {
		g.ledger.Apply(&records[i])
		g.bytes += len(records[i].Raw)
		if lease, ok := projections.LeaseOf(&records[i].Event); ok {
			e.leases.begin(lease, e.clock())
		}
	}
	for _, token := range decision.Renewed {
		e.leases.renew(token, e.clock())
	}
	if len(records) > 0 {
		g.records, g.receipts = append(g.records, records...), append(g.receipts, projections.ReceiptOf(records))
		g.ids[call.ID] = true
	}
	state := g.ledger.State
	return e.result(call, commands.Outcome{
		State: state, List: state.List(call.Env.List), Events: records, Masked: decision.Masked, Clock: clock,
	})
}

// seal gives a command's events their IDs and their place in the chain.
func seal(call *Call, drafts []events.Event, head events.Head) ([]events.Record, error) {
	records := make([]events.Record, len(drafts))
	for i, event := range drafts {
		event.ID, event.Command = NewID(), call.ID
		if i == len(drafts)-1 {
			event.Last, event.Request = true, call.Digest
		}
		record, err := events.Seal(event, head)
		if err != nil {
			return nil, commands.Invalid.Errorf("the %s event cannot be stored: %v", event.Type, err).
				WithHint("Check the request's values.")
		}
		if len(record.Raw) > events.MaxEvent {
			return nil, commands.TooLarge.Errorf("the %s event would have %d bytes, and the limit is 1 MiB",
				event.Type, len(record.Raw)).
				WithHint("Make the change in several steps.")
		}
		records[i], head = record, record.Head()
	}
	return records, nil
}

// NewID makes the UUID of an event, or of a command that the writer gives itself.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// append makes a group's events durable, or proves that a group without any
// was decided on the current state.
func (e *Engine) append(ctx context.Context, g *group) error {
	if len(g.records) == 0 {
		return e.options.Leader.Confirm(ctx)
	}
	if err := e.options.Leader.Guard(); err != nil {
		return err
	}
	if err := e.journal.Append(ctx, g.records); err != nil {
		return err
	}
	for _, receipt := range g.receipts {
		e.receipts.Add(receipt)
	}
	e.options.Observer.Committed(g.ledger, g.records)
	e.durable.Store(g.ledger)
	return nil
}

func (e *Engine) reply(g *group) {
	answered := g.calls[:0]
	for _, call := range g.calls {
		if commands.IsExpiry(call.Command) && call.err == nil {
			e.expiries.Add(1)
		}
		if !e.park(call) {
			answered = append(answered, call)
		}
	}
	send := func() {
		for _, call := range answered {
			call.Done(call.result, call.err)
		}
	}
	// Many replies are encoded while the next group waits for the disk. For a
	// few, the handover would cost more than it saves.
	if len(answered) > 4 {
		go send()
	} else {
		send()
	}
	e.announce(g)
}

// announce tells watchers and waiting claims of a group that is durable.
func (e *Engine) announce(g *group) {
	if len(g.records) == 0 {
		return
	}
	e.options.Observer.Publish(g.records)
	e.wake()
}
