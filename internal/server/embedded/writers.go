package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/server/live"
	"github.com/taskledger/taskledger/internal/storage/backup"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
	"github.com/taskledger/taskledger/internal/transport/inprocess"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
	"github.com/taskledger/taskledger/replay"
)

// writers runs an engine for each ledger of the folder.
type writers struct {
	ctx      context.Context
	stop     context.CancelCauseFunc
	options  Options
	bus      *embeddedNATS
	live     *live.Ledgers
	requests *natsbus.Server
	present  func() error
	running  sync.WaitGroup
	// redacting lets one redaction run at a time. It sets switching while no writer runs.
	redacting sync.Mutex
	switching atomic.Bool

	mu      sync.Mutex
	ledgers map[string]opened
	// term lasts until the next switch, or the server's end.
	term    context.Context
	endTerm context.CancelFunc
}

// opened is an engine, or why its ledger cannot be used.
type opened struct {
	engine *engine.Engine
	backup *backup.Follower
	err    error
}

// openWriters rebuilds the folder's ledgers. Damage to one is the answer to
// each request for it, and does not stop the others.
func openWriters(
	ctx context.Context, stop context.CancelCauseFunc, bus *embeddedNATS,
	present func() error, ledgers map[string]inspected, options Options,
) *writers {
	w := &writers{
		ctx: ctx, stop: stop, options: options, bus: bus, present: present, ledgers: map[string]opened{},
	}
	w.live = live.New(w.engine, options.Log)
	w.requests = natsbus.NewServer(bus.service, w.live.Dispatcher)
	dispatch.Provide(w.live.Dispatcher, api.Redact, w.redact)
	w.beginTerm(ledgers)
	return w
}

func (w *writers) beginTerm(ledgers map[string]inspected) {
	w.term, w.endTerm = context.WithCancel(w.ctx)
	for name, found := range ledgers {
		if found.err != nil {
			w.options.Log.Error("cannot open a ledger", "ledger", name, "error", found.err)
			w.ledgers[name] = opened{err: found.err}
		} else {
			_, _ = w.adopt(name, found.snapshot)
		}
	}
}

func (w *writers) engine(name string, create bool) (*engine.Engine, error) {
	// To wait here would hold up all that comes on the caller's connection.
	if w.switching.Load() {
		return nil, api.ErrSwitching
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if ledger, ok := w.ledgers[name]; ok {
		return ledger.engine, ledger.err
	}
	if err := w.ctx.Err(); err != nil {
		return nil, dispatch.Retryable(errors.New("the server is leaving"))
	}
	if !create && !slices.Contains(w.options.Folder.Ledgers(), name) {
		_, err := w.bus.streams().JetStream.Stream(w.ctx, natslog.StreamName(name))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil, nil
		}
	}
	return w.adopt(name, snapshot.File{Path: w.options.Folder.Snapshot(name)})
}

// adopt opens a ledger. It remembers the engine or the damage, and tries again after any other error.
func (w *writers) adopt(name string, saved snapshot.File) (*engine.Engine, error) {
	writer, follower, err := w.open(name, saved)
	if err != nil {
		w.options.Log.Error("cannot open a ledger", "ledger", name, "error", err)
	}
	if _, damaged := errors.AsType[*events.Damage](err); err == nil || damaged {
		w.ledgers[name] = opened{writer, follower, err}
	}
	return writer, err
}

func (w *writers) open(name string, saved snapshot.File) (_ *engine.Engine, _ *backup.Follower, err error) {
	folder, log := w.options.Folder, w.options.Log.With("ledger", name)
	headFile, err := folder.OpenHeadFile(name)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, headFile.Close())
		}
	}()
	stream, err := natslog.OpenEmbedded(w.ctx, w.bus.streams(), name,
		natslog.Options{Replicas: 1, MustExist: headFile.Head.Seq > 0})
	if _, missing := errors.AsType[*events.Damage](err); missing {
		return nil, nil, fmt.Errorf("the stream's files passed their check, but NATS could not open them; see %s",
			folder.Log())
	} else if err != nil {
		return nil, nil, dispatch.Retryable(err)
	}
	follower := backup.NewFollower(folder, name, stream.ID(), log)
	writer, err := engine.Open(w.ctx, live.RetryableLog(stream), engine.Options{
		Acknowledged: headFile.Head, Snapshot: saved, Log: log,
		Leader: engine.Alone{CheckLock: w.present},
		Observer: &observer{
			ledger: name, headFile: headFile, backup: follower, bus: w.requests, feeds: &w.live.Feeds, log: log,
		},
	})
	if err == nil {
		// A crash may have come between an append and its record.
		err = errors.Join(headFile.RecordAll(writer.Ledger()), writer.Start(w.ctx))
	}
	if err != nil {
		return nil, nil, err
	}
	term := w.term
	follower.Start(writer.Ledger())
	w.running.Go(func() {
		defer follower.Close()
		// After a disk error NATS freezes the stream until it is restarted, so a
		// writer that fails takes the server with it. The next call starts anew.
		if err := writer.Run(term); err != nil {
			w.stop(err)
		} else if w.present() == nil && writer.Damage() == nil {
			writer.Snapshot()
		}
		_ = headFile.Close() // the head file may lag
	})
	return writer, follower, nil
}

func (w *writers) leased() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, ledger := range w.ledgers {
		if ledger.engine != nil && ledger.engine.Leases() > 0 {
			return true
		}
	}
	return false
}

func (w *writers) close() {
	w.mu.Lock()
	w.stop(nil)
	w.mu.Unlock()
	w.redacting.Lock()
	defer w.redacting.Unlock()
	w.running.Wait()
}

// observer is the engine.Observer of one of the folder's ledgers.
type observer struct {
	ledger   string
	headFile *local.HeadFile
	backup   *backup.Follower
	bus      *natsbus.Server
	feeds    *inprocess.Feeds
	log      *slog.Logger
}

func (o *observer) Committed(ledger *replay.Ledger, records []events.Record) {
	if err := o.headFile.Record(ledger, records); err != nil {
		o.log.Warn("could not record the head", "error", err)
	}
	o.backup.Committed(ledger, records)
}

func (o *observer) Publish(records []events.Record) {
	o.bus.Publish(o.ledger, records)
	o.feeds.Publish(o.ledger, records)
}
