package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/projections"
)

// restoreSilence is how long after its last part a restore counts as cut off.
const restoreSilence = 3 * time.Second

// restoring is the state of a restore between two of its parts.
type restoring struct {
	// pending is the text of a command whose end is yet to come.
	pending []byte
	after   uint64 // the seq that pending follows
	busy    atomic.Bool
	heard   atomic.Int64 // the time at which the last part was done
}

// Err says why the ledger must not be used, if it must not: damage has been
// found, a restore is unfinished, or the engine is retired. Any goroutine may call it.
func (e *Engine) Err() error {
	if err := cmp.Or(e.errRetired(), e.journal.Damage()); err != nil {
		return err
	}
	target := e.journal.Restoring()
	if target.Seq == 0 {
		return nil
	}
	seq := e.Ledger().Head.Seq
	if e.restore.busy.Load() || e.clock().Sub(events.Time(e.restore.heard.Load())) < restoreSilence {
		return commands.Unavailable.Errorf("a restore is under way, at event %d of %d", seq, target.Seq).
			WithHint("Wait for it to end.")
	}
	return commands.Damaged.Errorf("event %d is missing: a restore of %d events was cut off", seq+1, target.Seq).
		WithHint("Run `taskledger restore` again with the same file.")
}

// Restore takes one part of an export, and says which comes next.
func (e *Engine) Restore(
	ctx context.Context,
	part api.RestorePart,
	env commands.Env,
) (next api.RestorePlace, err error) {
	work := context.WithoutCancel(ctx)
	err = e.Between(ctx, func() error {
		if err := e.admitPart(work, part); err != nil {
			return err
		}
		if e.journal.Restoring().Seq == 0 && e.Ledger().Head.Seq >= part.Head.Seq {
			next.Done = new(e.Ledger().Head)
			return nil
		}
		e.restore.busy.Store(true)
		defer func() {
			e.restore.heard.Store(int64(e.clock()))
			e.restore.busy.Store(false)
		}()
		if err := e.restorePart(work, part, env); err != nil {
			// Some of it may have been stored. The caller's retry learns how much.
			e.restore.pending = nil
			return errors.Join(err, e.resume(work))
		}
		next = e.restorePlace()
		if e.journal.Restoring().Seq == 0 {
			next.Done = new(e.Ledger().Head)
		}
		return nil
	})
	return next, err
}

func (e *Engine) restorePlace() api.RestorePlace {
	return api.RestorePlace{Seq: e.Ledger().Head.Seq, Offset: len(e.restore.pending)}
}

func (e *Engine) admitPart(ctx context.Context, part api.RestorePart) error {
	switch target, seq := e.journal.Restoring(), e.Ledger().Head.Seq; {
	case target.Seq != 0 && target != part.Head:
		return commands.NotEmpty.Errorf("the ledger holds part of another export, whose head is %s", target).
			WithHint("Restore that file, or restore this one into a new folder with --dir.")
	case target.Seq != 0 || seq == 0:
		return nil
	case len(part.Text) > 0 && e.Expect(ctx, part.Head) == nil:
		return nil // the last part again, whose reply was lost
	default:
		return commands.NotEmpty.Errorf("the ledger is not empty: it ends at event %d", seq).
			WithHint("Restore into a new folder with --dir, or under a new name with --ledger.")
	}
}

func (e *Engine) restorePart(ctx context.Context, part api.RestorePart, env commands.Env) error {
	if e.journal.Restoring().Seq == 0 {
		if err := e.journal.MarkRestoring(ctx, part.Head); err != nil {
			return err
		}
	}
	if e.restore.after != e.Ledger().Head.Seq {
		e.restore.pending = nil // another writer went on meanwhile
	}
	if part.At == e.restorePlace() {
		g, rest, err := e.wholeCommands(append(e.restore.pending, part.Text...), part.Head)
		if err != nil {
			return err
		}
		if err := e.append(ctx, g); err != nil {
			return err
		}
		e.announce(g)
		e.restore.pending, e.restore.after = rest, g.ledger.Head.Seq
	}
	if e.Ledger().Head.Seq < part.Head.Seq {
		return nil
	}
	if err := e.Ledger().CheckRedactions(); err != nil {
		return err
	}
	g, err := e.reserve(part.Reserve, env)
	if err == nil {
		err = e.append(ctx, g)
	}
	if err != nil {
		return err
	}
	e.announce(g)
	e.leases.reset(e.Ledger().State, e.clock())
	return e.journal.MarkRestoring(ctx, events.Head{})
}

// wholeCommands checks the lines of text, which lead toward target, and returns
// the commands that they hold in full and the text after those.
func (e *Engine) wholeCommands(text []byte, target events.Head) (g *group, rest []byte, err error) {
	g, rest = &group{ledger: e.Ledger().Fork()}, text
	chain := events.Chain{Head: g.ledger.Head}
	for {
		line, after, ended := bytes.Cut(text, []byte("\n"))
		if !ended && len(line) <= events.MaxEvent {
			return g, rest, nil
		}
		record, err := events.Read(line)
		if err != nil {
			return nil, nil, events.Unreadable(chain.Tip().Seq+1, err)
		}
		if record.Seq >= target.Seq && (record.Head() != target || !record.Last) {
			return nil, nil, &events.Damage{Seq: record.Seq, Reason: "does not match the export's head"}
		}
		whole, err := chain.Add(record)
		if err != nil {
			return nil, nil, err
		}
		text = after
		if whole != nil {
			g.adopt(whole)
			rest = after
		}
	}
}

// reserve takes n more task and run IDs out of use in each list.
func (e *Engine) reserve(n uint32, env commands.Env) (*group, error) {
	before := e.Ledger()
	g := &group{ledger: before.Fork()}
	if n == 0 {
		return g, nil
	}
	// Half of the numbers stay free, so that the IDs never wrap around.
	skip := func(last uint32) uint32 { return max(last, uint32(min(uint64(last)+uint64(n), math.MaxInt32))) }
	for list := range before.State.Lists() {
		event := events.Event{
			Envelope: events.Envelope{
				ID: NewID(), Command: NewID(), Last: true, List: list.Name, Actor: env.Actor, User: env.User,
			},
			Data: &events.Reserved{
				Task: events.TaskID(skip(uint32(list.LastTask))),
				Run:  events.RunID(skip(uint32(list.LastRun))),
			},
		}
		event.Stamp(e.clock(), g.ledger.State.Time)
		record, err := events.Seal(event, g.ledger.Head)
		if err != nil {
			return nil, err
		}
		g.adopt([]events.Record{record})
	}
	return g, nil
}

// adopt adds a command that was decided elsewhere.
func (g *group) adopt(command []events.Record) {
	for i := range command {
		g.ledger.Apply(&command[i])
	}
	g.records, g.receipts = append(g.records, command...), append(g.receipts, projections.ReceiptOf(command))
}
