// Package storage keeps a ledger's events. A Log stores messages by position and
// knows nothing of what they mean. A Journal turns them into a chain of whole
// commands, in the same way for every Log.
package storage

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// Log is a durable run of messages, at positions that count from 1. Read, ID and
// Reopen may be called from any goroutine; the other methods belong to one.
type Log interface {
	// Append stores a message for each record, and returns once they are fsynced.
	// It gives ErrConflict unless the log ends at the position after. After any
	// error but ErrLimit it is unknown how many were stored.
	Append(ctx context.Context, after uint64, records []events.Record) error
	// AppendMark is Append for one message that is not an event.
	AppendMark(ctx context.Context, after uint64, name string, data []byte) error
	// Read yields every message from first to last, or ends with an error, which
	// is ErrMissing at a gap.
	Read(ctx context.Context, first, last uint64) iter.Seq2[Message, error]
	// Head returns the position of the last message, or 0 if there is none.
	Head(ctx context.Context) (uint64, error)
	// ID tells this log from an earlier or later one of the same name.
	ID() int64
	// Reopen returns a second handle, for another goroutine to read from. It first
	// checks what it can of the storage, up to an acknowledged head.
	Reopen(ctx context.Context, acknowledged events.Head) (Log, error)
}

var (
	// ErrConflict says that the log has messages that the writer has not read.
	// Events sent before the conflict was met may have been stored.
	ErrConflict = errors.New("the stream has moved on")
	// ErrMissing says that the log has no readable message at a position.
	ErrMissing = errors.New("a message is missing")
	// ErrDiskFull says that the disk has no space for an append. Trying again at
	// once is of no use.
	ErrDiskFull = errors.New("the disk is full")
	// ErrLimit says that a limit of the system refused an append, and that none of it
	// was stored. A smaller one may fit.
	ErrLimit = errors.New("over a limit")
)

// Lasting reports whether an append failed for a reason that neither a retry nor another writer would cure.
func Lasting(err error) bool { return errors.Is(err, ErrDiskFull) || errors.Is(err, ErrLimit) }

// DiskFull is ErrDiskFull, with its code and the facts.
func DiskFull(facts string) error {
	return fmt.Errorf("%w: %w", ErrDiskFull, commands.Unavailable.Errorf("the disk is full: %s", facts).
		WithHint("Make room there, then try again. Nothing is lost."))
}

// PositionHeader holds the position for which a writer meant a message. Appends
// are conditional, so a writer is always right about it.
const PositionHeader = "Ledger-Pos"

// Message is what a Log holds at one position.
type Message struct {
	Position uint64
	// MeantFor is the value of its PositionHeader, if it has one.
	MeantFor string
	Data     []byte
}

// Foreign reports whether someone other than a writer published the message: it
// has no PositionHeader, or one that was copied from another message.
func (m Message) Foreign() bool { return m.MeantFor != strconv.FormatUint(m.Position, 10) }

// Event decodes the message. It gives the zero Record if that is not an event.
func (m Message) Event() (events.Record, error) {
	e := decode(m)
	return e.record, e.err
}
