package storage

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
)

// Journal reads and appends whole commands on a Log, checks their hash chain, and
// keeps its place. Read, Owns, Restoring, Tokens, Damage, MarkDamaged and Reopen may be
// called from any goroutine; the other methods belong to one.
type Journal struct {
	log Log

	chain    events.Chain
	whole    Cursor // just after the last whole command
	position uint64 // of the last message seen
	foreign  int

	damage    atomic.Pointer[events.Damage]
	restoring atomic.Pointer[events.Head]
	tokens    atomic.Pointer[access.Table]

	mu     sync.RWMutex
	shifts []Shift
}

// NewJournal returns a journal at the start of log.
func NewJournal(log Log) *Journal { return &Journal{log: log} }

// Reopen returns a second journal at the start of the same log. See Log.Reopen.
func (j *Journal) Reopen(ctx context.Context, acknowledged events.Head) (*Journal, error) {
	log, err := j.log.Reopen(ctx, acknowledged)
	if err != nil {
		return nil, err
	}
	return NewJournal(log), nil
}

// ForeignMessages counts the messages seen so far that no writer put there.
func (j *Journal) ForeignMessages() int { return j.foreign }

// Damage returns the first damage that any read has met, or nil.
func (j *Journal) Damage() error {
	if damage := j.damage.Load(); damage != nil {
		return damage
	}
	return nil
}

// MarkDamaged refuses all further appends if err is an *events.Damage.
func (j *Journal) MarkDamaged(err error) {
	if damage, ok := errors.AsType[*events.Damage](err); ok {
		j.damage.CompareAndSwap(nil, damage)
	}
}
