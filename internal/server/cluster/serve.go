// Package cluster runs a ledger's writer and its standbys on an external NATS
// system. NATS does the replication and the consensus. The processes only take
// turns at a leader lease, by compare-and-set. Clocks decide how long a failover
// takes, and nothing else.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/live"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
)

// The pace of a failover.
const (
	// renewEvery is how often an idle writer shows that it is alive.
	renewEvery = 500 * time.Millisecond
	// takeAfter is how long a standby sees no renewal before it takes the lease.
	takeAfter = 2 * time.Second
	// lookEvery is how often a standby reads the lease and catches up.
	lookEvery = 200 * time.Millisecond
	// askTimeout bounds a request to JetStream. One that was sent to a lost node
	// is never answered, and the next may find the new leader.
	askTimeout = 2 * time.Second
	// doubtFor outlasts an election, during which a replica that is only behind
	// looks like a damaged one.
	doubtFor = 15 * time.Second
)

// Options say how to serve a ledger.
type Options struct {
	Remote local.Remote
	Ledger string
	// Replicas is the least that the streams must have. The default is three on
	// a cluster and one on a lone server.
	Replicas int
	// AssumeSync takes the operator's word for `sync_interval: always`.
	AssumeSync bool
	// Monitors are the URLs of the nodes' monitoring ports.
	Monitors []string
	// Snapshot is the path of the snapshot file, if there is to be one.
	Snapshot string
	// Patience is how long NATS may take to become usable at the start.
	Patience time.Duration
	// Prepare, if set, may set up the dispatcher before the first request.
	Prepare func(*live.Ledgers)
	// Changed is told of the first role, and of each one after it.
	Changed func(Role)
	Log     *slog.Logger
}

// Role is what a process does for its ledger.
type Role string

// A process is Detached while it cannot follow the ledger. It is Full while it answers
// queries in a writer's place, because NATS has no room for the lease or the fence.
const (
	Writer   Role = "writer"
	Standby  Role = "standby"
	Full     Role = "full"
	Detached Role = "detached"
	Damaged  Role = "damaged"
)

// Serve writes the ledger, or stands by to, until ctx ends.
func Serve(ctx context.Context, options Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	m := &member{options: options, id: rand.Text(), log: options.Log.With("ledger", options.Ledger)}
	defer func() { m.conn.Close() }()
	if err := m.join(ctx, stop); err != nil && ctx.Err() == nil {
		return err
	}
	if ctx.Err() == nil {
		go m.watchPeers(ctx, stop)
	}
	if len(m.system.nodes) > 0 {
		go m.watchServers(ctx, m.system.domain)
	}
	for ctx.Err() == nil {
		m.takeTurn(ctx)
	}
	if writer := m.engine.Load(); writer != nil {
		_ = m.conn.FlushTimeout(askTimeout) // the last replies
		writer.Snapshot()
	}
	if cause, final := errors.AsType[*commands.Error](context.Cause(ctx)); final {
		return cause
	}
	m.log.Info("leaving")
	return nil
}

// takeTurn stands by, and then does as much of a writer's work as NATS has room for.
func (m *member) takeTurn(ctx context.Context) {
	lease, err := m.standBy(ctx)
	m.ledgers.Dispatcher.Retries.Adopt(lease.Retries, time.Now())
	if err == nil {
		err = m.write(ctx, &lease)
	}
	if errors.Is(err, storage.ErrLimit) {
		err = m.answerReads(ctx, &lease, err)
	}
	if !errors.Is(err, errRoom) {
		m.become(ctx, Detached, err)
		_ = wait.Sleep(ctx, lookEvery)
	}
}

// join connects, checks the system and rebuilds the state. It waits for a
// system that is still starting.
func (m *member) join(ctx context.Context, stop context.CancelCauseFunc) error {
	for deadline := time.Now().Add(m.options.Patience); ; {
		err := m.tryJoin(ctx, stop)
		_, final := errors.AsType[*commands.Error](err)
		if err == nil || final || time.Now().After(deadline) {
			return err
		}
		if interrupted := wait.Sleep(ctx, lookEvery); interrupted != nil {
			return err
		}
	}
}

func (m *member) tryJoin(ctx context.Context, stop context.CancelCauseFunc) error {
	if m.conn == nil {
		if err := m.connect(stop); err != nil {
			return err
		}
	}
	found, err := inspect(ctx, m.conn, m.options)
	if err != nil {
		return err
	}
	warned := m.system.checks // by the last try
	m.system = found
	m.serverRoom.Store(found.nodes.leastRoom())
	for _, check := range m.system.checks {
		switch {
		case check.Status == api.Problem && check.Name != roomCheck:
			return commands.Invalid.Errorf("%s", check.Detail).WithHint("%s", check.Hint)
		case check.Status != api.OK && !slices.Contains(warned, check):
			m.log.Warn(check.Detail, "hint", check.Hint)
		}
	}
	m.leases = natslog.NewLeaderLeaseStore(m.js, m.options.Ledger, m.system.streams)
	lease, err := m.leases.Read(ctx)
	if err == nil {
		err = m.follow(ctx, lease)
	}
	// With damage the process stays, to tell its callers.
	if err != nil && !suspect(err) {
		return err
	}
	if err := m.askPeers(); err != nil {
		return err
	}
	_, err = m.conn.Subscribe(peersSubject(m.options.Ledger), m.answerPeer)
	return err
}

func (m *member) connect(stop context.CancelCauseFunc) (err error) {
	m.conn, err = m.options.Remote.Dial(
		nats.Name("taskledger serve "+m.options.Ledger), nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			m.log.Warn("NATS client", "error", err)
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err == nil {
				m.log.Warn("leaving a NATS node through which nothing is answered")
			} else {
				m.log.Warn("lost the NATS node", "error", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { m.log.Info("reconnected", "node", conn.ConnectedServerName()) }),
		nats.ClosedHandler(func(conn *nats.Conn) {
			stop(commands.Unauthorized.Errorf("NATS has ended the connection for good: %v", conn.LastError()).
				WithHint("Check the writer's credentials."))
		}))
	if err != nil {
		return err
	}
	if m.js, err = m.options.jetStream(m.conn); err != nil {
		return err
	}
	m.ledgers = live.New(m.find, m.log)
	dispatcher := m.ledgers.Dispatcher
	// Every renewal of the lease carries the unlogged retries.
	dispatcher.Retries.Save = func() error { return m.leader.Confirm(context.Background()) }
	dispatch.Provide(dispatcher, api.Checkup, m.checkup)
	if m.options.Prepare != nil {
		m.options.Prepare(m.ledgers)
	}
	m.bus = natsbus.NewServer(m.conn, dispatcher)
	if _, err = m.conn.Subscribe(standbysSubject(m.options.Ledger), m.answerIfStandby); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	return nil
}

func (o Options) jetStream(conn *nats.Conn) (jetstream.JetStream, error) {
	if o.Remote.Domain != "" {
		return jetstream.NewWithDomain(conn, o.Remote.Domain, jetstream.WithDefaultTimeout(askTimeout))
	}
	return jetstream.New(conn, jetstream.WithDefaultTimeout(askTimeout))
}

// mayBeClustered is false only where JetStream is surely on one server.
func (o Options) mayBeClustered(conn *nats.Conn) bool {
	return conn.ConnectedClusterName() != "" || o.elsewhere(conn)
}

// elsewhere reports whether the ledger is in another domain than the connected server.
func (o Options) elsewhere(conn *nats.Conn) bool {
	return o.Remote.Domain != "" && o.Remote.Domain != conn.ConnectedDomain()
}
