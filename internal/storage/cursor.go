package storage

import (
	"slices"
	"sort"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
)

// Cursor is a place in a log, just after a whole command.
type Cursor struct {
	// Stream is the log's ID.
	Stream   int64
	Head     events.Head
	Position uint64
	// Foreign counts the foreign messages up to here.
	Foreign   int
	Shifts    []Shift
	Restoring events.Head
	Tokens    access.Table
}

// Shift says that from the event Seq on, stream positions run By ahead of seqs.
// They drift apart at each message that is not an event of a whole command: a
// foreign one, a new writer's fence, or part of a command that a crash cut off.
type Shift struct{ Seq, By uint64 }

// Cursor returns the place after the last whole command.
func (j *Journal) Cursor() Cursor {
	cursor := j.whole
	cursor.Stream, cursor.Shifts = j.log.ID(), slices.Clone(j.shiftsUpTo(cursor.Head.Seq))
	cursor.Restoring, cursor.Tokens = j.Restoring(), j.Tokens()
	return cursor
}

// Seek moves to a cursor, and forgets any damage, since a wrong cursor makes
// a healthy log look damaged. The zero Cursor is the start.
func (j *Journal) Seek(cursor Cursor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.whole, j.chain = cursor, events.Chain{Head: cursor.Head}
	j.position, j.foreign, j.shifts = cursor.Position, cursor.Foreign, cursor.Shifts
	j.restoring.Store(&cursor.Restoring)
	j.tokens.Store(&cursor.Tokens)
	j.damage.Store(nil)
}

// Owns reports whether a cursor was taken on this log.
func (j *Journal) Owns(cursor Cursor) bool { return cursor.Stream == j.log.ID() }

// accept notes that the writer's message at position holds record. If that
// ends a command, it returns the command's records.
func (j *Journal) accept(position uint64, record events.Record) ([]events.Record, error) {
	// A writer that found a command cut off goes on from the one before it.
	if record.Seq == j.chain.Head.Seq+1 {
		j.chain.Abandon()
	}
	whole, err := j.chain.Add(record)
	if err != nil {
		return nil, err
	}
	if j.positionOf(record.Seq) != position {
		j.mu.Lock()
		j.shifts = append(j.shiftsUpTo(record.Seq-1), Shift{Seq: record.Seq, By: position - record.Seq})
		j.mu.Unlock()
	}
	j.position = position
	if whole != nil {
		j.whole = Cursor{Head: j.chain.Head, Position: position, Foreign: j.foreign}
	}
	return whole, nil
}

func (j *Journal) shiftsUpTo(seq uint64) []Shift {
	return j.shifts[:sort.Search(len(j.shifts), func(i int) bool { return j.shifts[i].Seq > seq })]
}

func (j *Journal) positionOf(seq uint64) uint64 {
	j.mu.RLock()
	defer j.mu.RUnlock()
	if shifts := j.shiftsUpTo(seq); len(shifts) > 0 {
		return seq + shifts[len(shifts)-1].By
	}
	return seq
}
