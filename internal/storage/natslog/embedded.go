package natslog

import (
	"context"
	"iter"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natsfile"
)

// Embedded is the storage.Log of a stream in this process's own NATS server. It
// reads the stream's files itself, and fsyncs them once for each group. NATS can
// only fsync each message, or stage an atomic batch in a file store of its own at
// the cost of twenty fsyncs. The ledger needs no atomic batch, since it counts
// only whole commands.
type Embedded struct {
	*stream
	server      Server
	files       natsfile.Files
	reader      *natsfile.Reader
	syncer      *natsfile.Syncer
	lastAmpleAt time.Time // when the disk last had ampleSpace
}

// Server is a NATS server in this process.
type Server struct {
	JetStream jetstream.JetStream
	// Store is its store folder.
	Store string
	// WriteError gives what the disk last said to NATS, if it refused a write.
	WriteError func() string
}

// OpenEmbedded finds or creates a ledger's stream, checks its configuration, and
// fsyncs it.
func OpenEmbedded(ctx context.Context, server Server, ledger string, options Options) (*Embedded, error) {
	stream, err := openStream(ctx, server.JetStream, ledger, options)
	if err != nil {
		return nil, err
	}
	files := FilesOf(server.Store, ledger)
	syncer, err := files.Sync()
	if err != nil {
		return nil, err
	}
	return &Embedded{stream: stream, server: server, files: files, reader: files.Reader(), syncer: syncer}, nil
}

// Append implements storage.Log.
func (e *Embedded) Append(ctx context.Context, after uint64, records []events.Record) error {
	return e.appendError(e.send(ctx, after, e.eventMessages(after, records)))
}

// AppendMark implements storage.Log.
func (e *Embedded) AppendMark(ctx context.Context, after uint64, name string, data []byte) error {
	return e.appendError(e.send(ctx, after, []*nats.Msg{e.message(after+1, name, data)}))
}

func (e *Embedded) send(ctx context.Context, after uint64, messages []*nats.Msg) error {
	if len(messages) == 0 {
		return nil
	}
	if err := e.checkFreeSpace(messages); err != nil {
		return err
	}
	if err := e.pipeline(ctx, after, messages); err != nil {
		return e.explain(err)
	}
	if err := e.syncer.SyncThrough(messages[len(messages)-1].Data); err != nil {
		return e.explain(err)
	}
	return nil
}

// pipeline publishes messages, and waits only for the last one's answer: if one
// is refused, so are all that follow. That is safe only because nothing else can
// publish to an embedded stream.
func (e *Embedded) pipeline(ctx context.Context, after uint64, messages []*nats.Msg) error {
	for _, message := range messages[1:] {
		message.Header.Set(natsfile.SyncedHeader, strconv.FormatUint(after, 10))
	}
	last := len(messages) - 1
	for i, message := range messages[:last] {
		expectAfter(message, after+uint64(i))
		if err := e.js.Conn().PublishMsg(message); err != nil {
			return err
		}
	}
	expectAfter(messages[last], after+uint64(last))
	return e.publish(ctx, messages[last:])
}

// Read implements storage.Log.
func (e *Embedded) Read(ctx context.Context, first, last uint64) iter.Seq2[storage.Message, error] {
	return e.reader.Read(ctx, first, last)
}

// Reopen implements storage.Log. It checks the files before it asks NATS, which
// would answer from its cache, or cut a file that it cannot read.
func (e *Embedded) Reopen(ctx context.Context, acknowledged events.Head) (storage.Log, error) {
	found, err := e.files.Inspect()
	if err != nil {
		return nil, err
	}
	if err := found.DamageUpTo(acknowledged); err != nil {
		return nil, err
	}
	stream, err := e.reopen(ctx)
	if err != nil {
		return nil, err
	}
	return &Embedded{stream: stream, server: e.server, files: e.files, reader: e.reader, syncer: e.syncer}, nil
}
