package natsfile

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
)

var errReadOnly = errors.New("a stream's files can only be read")

// Log is a storage.Log that needs no NATS, and takes no append. A server may be appending meanwhile.
type Log struct {
	files  Files
	reader *Reader
	id     int64
	// head is a position that the stream is known to reach.
	head uint64
}

// OpenLog checks the stream's files as a server's start would, up to an acknowledged head.
func (f Files) OpenLog(acknowledged events.Head) (*Log, error) {
	found, err := f.Inspect()
	if err != nil {
		return nil, err
	}
	if err := found.DamageUpTo(acknowledged); err != nil {
		return nil, err
	}
	if found.Flaw != nil && found.Unfinished == nil {
		return nil, found.Flaw
	}
	// No event's position is below its seq.
	return &Log{files: f, reader: f.Reader(), id: f.ID(), head: found.whole}, nil
}

// ID gives the stream's storage.Log ID, or zero if its files do not tell.
func (f Files) ID() int64 {
	var meta struct{ Created time.Time }
	text, err := f.meta()
	if err != nil || json.Unmarshal(text, &meta) != nil {
		return 0
	}
	return meta.Created.UnixMicro()
}

// Head implements storage.Log. A record that is half written ends the stream.
func (l *Log) Head(ctx context.Context) (uint64, error) {
	before := l.head
	for message, err := range l.reader.Read(ctx, l.head+1, math.MaxUint64) {
		if errors.Is(err, storage.ErrMissing) {
			break
		} else if err != nil {
			return 0, err
		}
		l.head = message.Position
	}
	if l.head > before {
		// The writer may not have fsynced these yet, and an answer should outlast a power cut.
		_, _ = l.files.Sync() // a disk that takes no fsync has no writer
	}
	return l.head, nil
}

// Read implements storage.Log.
func (l *Log) Read(ctx context.Context, first, last uint64) iter.Seq2[storage.Message, error] {
	return l.reader.Read(ctx, first, last)
}

// ID implements storage.Log.
func (l *Log) ID() int64 { return l.id }

// Reopen implements storage.Log.
func (l *Log) Reopen(_ context.Context, acknowledged events.Head) (storage.Log, error) {
	return l.files.OpenLog(acknowledged)
}

// Append always fails.
func (*Log) Append(context.Context, uint64, []events.Record) error { return errReadOnly }

// AppendMark always fails.
func (*Log) AppendMark(context.Context, uint64, string, []byte) error { return errReadOnly }
