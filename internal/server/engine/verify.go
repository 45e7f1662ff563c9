package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/replay"
)

// Replayed is what a full replay has shown, beside a sound chain.
type Replayed struct {
	// Foreign counts the messages that no writer put in the stream.
	Foreign int
	// Rebuilt says that the snapshot or the served state was wrong.
	Rebuilt bool
}

// Verify replays the whole log beside the running writer. Damage stops the
// writer for good. A snapshot or a served state that differs from the replay is
// only a wrong cache, and is rebuilt.
func (e *Engine) Verify(ctx context.Context, progress func(done, total uint64)) (Replayed, error) {
	// The snapshot comes first, so that it cannot be ahead of the served state.
	saved := e.savedState()
	served := stateOf(e.Ledger())
	savedRight, servedRight := saved.head.Seq == 0, served.head.Seq == 0
	_, foreign, err := e.replayTo(ctx, served.head, func(replayed *replay.Ledger) {
		if replayed.Head == saved.head || replayed.Head == served.head {
			now := stateOf(replayed)
			savedRight, servedRight = savedRight || now == saved, now == served
		}
		progress(replayed.Head.Seq, served.head.Seq)
	})
	if err != nil {
		return Replayed{}, err
	}
	if !savedRight || !servedRight {
		e.options.Log.Warn("a cache differs from a full replay",
			"snapshotRight", savedRight, "memoryRight", servedRight)
		err = e.Between(ctx, func() error { return e.rebuild(context.WithoutCancel(ctx), !servedRight) })
	}
	return Replayed{Foreign: foreign, Rebuilt: !savedRight || !servedRight}, err
}

// replayTo rebuilds the ledger up to head, and shows it to visit after each
// command. It reads on its own, so the writer and the queries go on.
func (e *Engine) replayTo(
	ctx context.Context,
	head events.Head,
	visit func(*replay.Ledger),
) (_ *replay.Ledger, foreign int, err error) {
	second, err := e.journal.Reopen(ctx, head)
	if err != nil {
		e.journal.MarkDamaged(err)
		return nil, 0, err
	}
	ledger := replay.New(e.journal)
	var sense replay.Sense
	err = second.CatchUp(ctx, func(records []events.Record) error {
		if ledger.Head.Seq < head.Seq {
			for i := range records {
				sense.Apply(ledger, &records[i])
			}
			visit(ledger)
		}
		return nil
	})
	if err == nil && ledger.Head != head {
		err = &events.Damage{Seq: min(ledger.Head.Seq+1, head.Seq), Reason: "is not the event that was acknowledged"}
	}
	err = cmp.Or(err, sense.Err(), ledger.CheckRedactions())
	e.journal.MarkDamaged(err)
	return ledger, second.ForeignMessages(), err
}

// state stands for all that a ledger holds.
type state struct {
	head   events.Head
	digest [sha256.Size]byte
}

func stateOf(ledger *replay.Ledger) state {
	sum := sha256.New()
	_ = ledger.Encode(gob.NewEncoder(sum)) // a hash takes any write
	return state{ledger.Head, [sha256.Size]byte(sum.Sum(nil))}
}

// savedState is zero unless there is a snapshot that a start would use.
func (e *Engine) savedState() state {
	saved, err := e.options.Snapshot.Load(e.journal)
	if err != nil || !e.journal.Owns(saved.Cursor) {
		return state{}
	}
	return stateOf(saved.Ledger)
}

// rebuild discards the snapshot and, if asked, the served state too.
func (e *Engine) rebuild(ctx context.Context, served bool) error {
	e.snapshots.saving.Lock()
	defer e.snapshots.saving.Unlock()
	e.snapshots.seq = 0
	if err := os.Remove(e.options.Snapshot.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !served {
		return nil
	}
	ledger, _, err := e.replayTo(ctx, e.Ledger().Head, func(*replay.Ledger) {})
	if err != nil {
		return err
	}
	e.durable.Store(ledger)
	e.leases.reset(ledger.State, e.clock())
	return nil
}
