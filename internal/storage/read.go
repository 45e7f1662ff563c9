package storage

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/taskledger/taskledger/events"
)

// CatchUp reads to the end of the stream, and hands each whole command to
// apply, which must not keep the slice. A missing, altered or unreadable event
// gives an *events.Damage.
func (j *Journal) CatchUp(ctx context.Context, apply func([]events.Record) error) error {
	last, err := j.log.Head(ctx)
	if err != nil {
		return err
	}
	if last < j.whole.Position {
		return &events.Damage{Seq: j.seqAfter(last), Reason: "is missing: the stream is shorter than it was"}
	}
	for entry, err := range decodeAll(j.log.Read(ctx, j.position+1, last)) {
		if errors.Is(err, ErrMissing) {
			return &events.Damage{
				Seq:    j.chain.Tip().Seq + 1,
				Reason: "is missing from the stream or fails its checksum",
			}
		} else if err != nil {
			return err
		}
		whole, err := j.take(entry)
		if err == nil && whole != nil {
			err = apply(whole)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) take(e *entry) ([]events.Record, error) {
	switch {
	case e.foreign:
		j.foreign++
	case e.err != nil:
		return nil, events.Unreadable(j.chain.Tip().Seq+1, e.err)
	case e.restoring != nil:
		j.restoring.Store(e.restoring)
	case e.tokens != nil:
		j.tokens.Store(e.tokens)
	case e.record.Seq != 0:
		return j.accept(e.position, e.record)
	}
	j.position = e.position
	return nil, nil
}

// seqAfter returns the first event that lies beyond a position.
func (j *Journal) seqAfter(position uint64) uint64 {
	seq := min(position, j.whole.Head.Seq)
	for seq > 0 && j.positionOf(seq) > position {
		seq--
	}
	return seq + 1
}

// readThrough is the widest gap between wanted events that is cheaper to read
// than to skip with a second request.
const readThrough = 8

// Read implements replay.Log. Damage that it meets stops all further appends.
func (j *Journal) Read(ctx context.Context, seqs []uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for rest := seqs; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n]-rest[n-1] <= readThrough {
				n++
			}
			more := j.readSpan(ctx, rest[:n], yield)
			if !more {
				return
			}
			rest = rest[n:]
		}
	}
}

func (j *Journal) readSpan(ctx context.Context, seqs []uint64, yield func(events.Record, error) bool) bool {
	for message, err := range j.log.Read(ctx, j.positionOf(seqs[0]), j.positionOf(seqs[len(seqs)-1])) {
		if err == nil && message.Position < j.positionOf(seqs[0]) {
			continue
		}
		record, err := recordAt(seqs[0], message, err)
		j.MarkDamaged(err)
		if !yield(record, err) || err != nil {
			return false
		}
		seqs = seqs[1:]
	}
	return true
}

func recordAt(seq uint64, m Message, err error) (events.Record, error) {
	if errors.Is(err, ErrMissing) {
		return events.Record{}, &events.Damage{
			Seq:    seq,
			Reason: "or one just before it is missing from the stream or fails its checksum",
		}
	} else if err != nil {
		return events.Record{}, err
	}
	record, err := events.Read(m.Data)
	if err == nil && record.Seq != seq {
		err = fmt.Errorf("event %d stands in its place", record.Seq)
	}
	if err != nil {
		return events.Record{}, events.Unreadable(seq, err)
	}
	return record, nil
}
