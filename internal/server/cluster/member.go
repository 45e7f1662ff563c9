package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/server/live"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
)

// member is one of the processes that serve a ledger.
type member struct {
	options Options
	id      string
	log     *slog.Logger
	conn    *nats.Conn
	js      jetstream.JetStream
	leases  *natslog.LeaderLeaseStore
	ledgers *live.Ledgers
	bus     *natsbus.Server

	engine      atomic.Pointer[engine.Engine]
	leader      leader
	damage      atomic.Pointer[commands.Error]
	role        atomic.Pointer[Role]
	home        atomic.Pointer[home]
	serverRoom  atomic.Int64
	otherReader atomic.Pointer[string]

	// These belong to the goroutine of Serve.
	system       system
	acknowledged events.Head
	doubtedSince time.Time
	reconnector  local.Reconnector
	listening    *nats.Subscription
}

// standBy follows the ledger until it has taken the leader lease, or ctx ends. It gives
// storage.ErrLimit for a lease that is free but cannot be written.
func (m *member) standBy(ctx context.Context) (natslog.LeaderLease, error) {
	defer m.stopListening()
	var seen uint64
	for since := time.Now(); ctx.Err() == nil; _ = wait.Sleep(ctx, lookEvery) {
		lease, err := m.leases.Read(ctx)
		if err != nil || lease.Revision != seen {
			// While the lease cannot be read it cannot be renewed either, so that time does not count.
			seen, since = lease.Revision, time.Now()
		}
		free := err == nil && (lease.Holder == "" || lease.Holder == m.id || time.Since(since) >= takeAfter) &&
			m.readerElsewhere() == ""
		if err == nil {
			err = m.follow(ctx, lease)
		}
		if err == nil && free {
			err = m.engine.Load().Expect(ctx, m.acknowledged)
		}
		damaged := m.checkDamage(err)
		if damaged {
			m.reportDamage(ctx, free)
			continue
		}
		m.stopListening()
		if err == nil && free {
			lease.Holder, lease.Head = m.id, m.engine.Load().Ledger().Head
			err = m.leases.Write(ctx, &lease)
		}
		full := errors.Is(err, storage.ErrLimit)
		answered := err == nil || full || errors.Is(err, natslog.ErrLeaderLeaseTaken)
		m.reconnector.Note(m.conn, answered)
		switch {
		case err == nil && free, full:
			return lease, err
		case answered:
			m.become(ctx, Standby, nil)
		default:
			m.become(ctx, Detached, err)
		}
	}
	return natslog.LeaderLease{}, ctx.Err()
}

// follow brings the state up to the end of the stream.
func (m *member) follow(ctx context.Context, lease natslog.LeaderLease) error {
	if lease.Head.Seq > m.acknowledged.Seq {
		m.acknowledged = lease.Head
	}
	if follower := m.engine.Load(); follower != nil {
		return follower.CatchUp(ctx)
	}
	ledger := m.options.Ledger
	options := m.system.streams
	options.MustExist, options.ServerRoom = m.acknowledged.Seq > 0, m.serverRoom.Load
	stream, err := natslog.OpenExternal(ctx, m.js, ledger, options)
	if err != nil {
		return err
	}
	m.home.Store(&home{Domain: m.system.domain, Inlet: stream.Inlet(), Created: stream.ID()})
	follower, err := engine.Open(ctx, live.RetryableLog(stream), engine.Options{
		Acknowledged: m.acknowledged, Snapshot: snapshot.File{Path: m.options.Snapshot}, Log: m.log,
		Leader:   &m.leader,
		Observer: engine.PublishFunc(func(records []events.Record) { m.bus.Publish(ledger, records) }),
	})
	if err == nil {
		m.engine.Store(follower)
	}
	return err
}

// write holds the lease and takes commands until ctx ends or anything fails. The
// lease is then still in this process's name, so it is the first to try again.
func (m *member) write(ctx context.Context, lease *natslog.LeaderLease) error {
	return m.serveTerm(ctx, Writer, func(resign bool) error { return m.renewLease(lease, resign) })
}

func (m *member) renewLease(lease *natslog.LeaderLease, resign bool) error {
	if resign {
		lease.Holder = ""
	}
	lease.Head, lease.Retries = m.engine.Load().Ledger().Head, m.ledgers.Dispatcher.Retries.Unlogged(time.Now())
	return m.leases.Write(context.Background(), lease)
}

// serveTerm answers callers for as long as renew succeeds, and says what ended that.
func (m *member) serveTerm(ctx context.Context, role Role, renew func(resign bool) error) error {
	writer := m.engine.Load()
	writing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	term := beginTerm(renew, stop)
	m.leader.term.Store(term)
	err := writer.Start(writing)
	if err == nil {
		if err := m.listen(); err != nil {
			stop(err)
		} else {
			m.become(ctx, role, m.leader.refusal())
		}
		err = writer.Run(writing)
	}
	m.stopListening()
	term.end(ctx.Err() != nil)
	stop(err)
	return context.Cause(writing)
}

func (m *member) listen() (err error) {
	if m.listening == nil {
		m.listening, err = m.bus.Listen(m.options.Ledger)
	}
	return err
}

func (m *member) stopListening() {
	if m.listening != nil {
		_ = m.listening.Unsubscribe() // it fails only on a closed connection
		m.listening = nil
	}
}

// find gives the dispatcher its engine.
func (m *member) find(string, bool) (*engine.Engine, error) {
	if damage := m.damage.Load(); damage != nil {
		return nil, damage
	}
	if writer := m.engine.Load(); writer != nil {
		return writer, nil
	}
	return nil, dispatch.Retryable(errors.New("the ledger is being rebuilt"))
}

func (m *member) become(ctx context.Context, role Role, why error) {
	if ctx.Err() != nil {
		return
	}
	old := m.role.Swap(&role)
	if old != nil && *old == role {
		return
	}
	// The connection has no reconnect buffer, so NATS's client reports being offline as a full one.
	if errors.Is(why, nats.ErrReconnectBufExceeded) {
		why = errors.New("not connected to NATS")
	}
	if errors.Is(why, storage.ErrLimit) {
		cause := commands.AsError(why)
		m.log.Warn("role changed", "role", role, "error", cause.Message, "hint", cause.Hint)
	} else if why != nil {
		m.log.Warn("role changed", "role", role, "error", why)
	} else {
		m.log.Info("role changed", "role", role, "seq", m.engine.Load().Ledger().Head.Seq)
	}
	m.options.Changed(role)
}
