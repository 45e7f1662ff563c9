package natslog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
)

// External is the storage.Log of a stream on an external NATS system. It leaves
// the fsync to NATS.
type External struct {
	*stream
	costs     costs
	allowance allowance
	// maxBatch is the size of batch that the system has not yet refused.
	maxBatch   int
	serverRoom func() int64
}

// OpenExternal finds or creates a ledger's stream, and checks its configuration.
func OpenExternal(ctx context.Context, js jetstream.JetStream, ledger string, options Options) (*External, error) {
	stream, err := openStream(ctx, js, ledger, options)
	if err != nil {
		return nil, err
	}
	e := &External{stream: stream, maxBatch: events.MaxEvents, serverRoom: options.ServerRoom}
	if err := e.lookAtLimits(ctx); err != nil {
		return nil, fmt.Errorf("look at the limits of the stream %s: %w", e.name, err)
	}
	return e, nil
}

// Append implements storage.Log.
func (e *External) Append(ctx context.Context, after uint64, records []events.Record) error {
	messages := e.eventMessages(after, records)
	if err := e.admit(ctx, messages); err != nil {
		return e.appendError(err)
	}
	return e.appendError(e.send(ctx, after, messages))
}

// AppendMark implements storage.Log.
func (e *External) AppendMark(ctx context.Context, after uint64, name string, data []byte) error {
	return e.appendError(e.send(ctx, after, []*nats.Msg{e.message(after+1, name, data)}))
}

// send keeps one publish in flight at a time: its condition checks a position and
// not an identity, so a second could land on another writer's event.
func (e *External) send(ctx context.Context, after uint64, messages []*nats.Msg) error {
	for at, most := after, e.safeBatch(); len(messages) > 0; {
		n, began := min(e.costs.groupSize(len(messages)), most), time.Now()
		expectAfter(messages[0], at)
		err := e.publish(ctx, messages[:n])
		switch code := codeOf(err); {
		case err == nil:
			e.costs.observe(n, time.Since(began))
			at, messages = at+uint64(n), messages[n:]
		case n > 1 && code == errCodeBatchTooLarge:
			e.maxBatch, most = n/2, n/2
		case n > 1 &&
			(code == errCodeBatchIncomplete || code == errCodeTooManyBatches || code == errCodeMessageTooLarge):
			most = 1 // single messages have fewer headers, and each gets its own answer
		default:
			return e.refused(ctx, after, at > after || n > 1, nameLimit(e.name, err))
		}
	}
	return nil
}

// refused keeps the promise of storage.ErrLimit. If part of the append was stored, the
// writer must read that before it can tell which of its commands have happened.
func (e *External) refused(ctx context.Context, after uint64, perhapsInPart bool, err error) error {
	if !errors.Is(err, storage.ErrLimit) {
		return err
	}
	e.allowance.outdated = true
	if !perhapsInPart {
		return err
	}
	switch last, headErr := e.Head(ctx); {
	case headErr != nil:
		return headErr
	case last != after:
		return storage.ErrConflict
	}
	return err
}

// Reopen implements storage.Log. The files are out of reach, so it checks only
// that the stream is still there, with a safe configuration.
func (e *External) Reopen(ctx context.Context, _ events.Head) (storage.Log, error) {
	stream, err := e.reopen(ctx)
	if err != nil {
		return nil, err
	}
	return &External{stream: stream}, nil
}
