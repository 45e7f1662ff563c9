package embedded

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage/natsfile"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
)

const agentUser, loopback = "agent", "127.0.0.1"

// lingerFor is how long a server whose disk refused a write keeps its callers' connections.
const lingerFor = 500 * time.Millisecond

// embeddedNATS is a NATS server in this process, with two accounts. The streams
// are in one, which only the writer can enter. Agents are in the other, so no
// subject that they can reach, not even as a reply, leads to a stream.
type embeddedNATS struct {
	*natsserver.Server
	// storage is the writer's connection to the streams, and service its
	// connection among the agents.
	storage, service *nats.Conn
	agentPassword    string
	logger           *natsLogger
	store            string
	js               jetstream.JetStream
	// successor has the store once that has been reopened, while agents stay connected here.
	successor atomic.Pointer[embeddedNATS]
}

func startNATS(name, storeDir string, listen bool, logger *natsLogger) (_ *embeddedNATS, err error) {
	streams, agents := natsserver.NewAccount(natsfile.Account), natsserver.NewAccount("AGENTS")
	writerPassword, n := rand.Text(), &embeddedNATS{agentPassword: rand.Text(), logger: logger, store: storeDir}
	n.Server, err = natsserver.NewServer(&natsserver.Options{
		ServerName: name, Host: loopback, Port: natsserver.RANDOM_PORT, DontListen: !listen, NoSigs: true,
		// SyncAlways is off because the embedded log fsyncs each group itself.
		JetStream: true, StoreDir: storeDir, DisableJetStreamBanner: true,
		// The default cap is a share of the disk that was free at the start.
		JetStreamMaxStore: math.MaxInt64 / 2, JetStreamMaxMemory: 1 << 30,
		// A subscriber that lags loses messages and catches up; the writer
		// never waits for it.
		NoFastProducerStall: true,
		Accounts:            []*natsserver.Account{streams, agents},
		Users: []*natsserver.User{
			{Username: "storage", Password: writerPassword, Account: streams},
			{Username: "service", Password: writerPassword, Account: agents},
			{Username: agentUser, Password: n.agentPassword, Account: agents, Permissions: &natsserver.Permissions{
				Publish: &natsserver.SubjectPermission{
					Allow: []string{natsbus.Subject("*", "*"), local.ShutdownSubject},
				},
				Subscribe: &natsserver.SubjectPermission{Allow: []string{"_INBOX.>", "taskledger.*.events.>"}},
			}},
		},
	})
	if err != nil {
		return nil, err
	}
	n.SetLogger(logger, false, false)
	defer func() {
		if err != nil {
			n.stop()
		}
	}()
	n.Start()
	if logger.fatal.Load() != nil || !n.ReadyForConnections(10*time.Second) {
		return nil, fmt.Errorf("NATS did not start: %w", logger.failure())
	}
	account, err := n.LookupAccount(streams.Name)
	if err == nil {
		err = account.EnableJetStream(nil, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	connect := func(user string) (*nats.Conn, error) {
		return nats.Connect("", nats.InProcessServer(n.Server), nats.UserInfo(user, writerPassword), nats.NoReconnect(),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
				logger.log.Warn("NATS client", "error", err)
			}))
	}
	if n.storage, err = connect("storage"); err != nil {
		return nil, err
	}
	if n.js, err = jetstream.New(n.storage); err != nil {
		return nil, err
	}
	n.service, err = connect("service")
	return n, err
}

// streams is the way to the store.
func (n *embeddedNATS) streams() natslog.Server {
	js := cmp.Or(n.successor.Load(), n).js
	return natslog.Server{JetStream: js, Store: n.store, WriteError: n.logger.writeError}
}

// reopenStore has NATS let go of the store while change runs. NATS reads a stream's folder only at
// its start, so a second server then opens the store.
func (n *embeddedNATS) reopenStore(change func() error) error {
	if last := n.successor.Load(); last != nil {
		last.stop()
	} else if err := n.ShutdownJetStream(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	next, err := startNATS(n.Name(), n.store, false, n.logger)
	if err == nil {
		n.successor.Store(next)
	}
	return err
}

// agents counts the connections other than the writer's two.
func (n *embeddedNATS) agents() int { return n.NumClients() - 2 }

// stop may be called again.
func (n *embeddedNATS) stop() {
	if next := n.successor.Load(); next != nil {
		next.stop()
	}
	if n.service != nil {
		_ = n.service.FlushTimeout(time.Second) // the last replies
	}
	n.service.Close()
	n.storage.Close()
	// NATS's client drops a reply that comes just before its connection ends. The caller would then
	// send what the disk refused to the next server.
	for began := time.Now(); n.logger.writeError() != "" && n.NumClients() > 0 && time.Since(began) < lingerFor; {
		time.Sleep(5 * time.Millisecond)
	}
	n.Shutdown()
	n.WaitForShutdown()
}

// natsLogger stands in for NATS's own logger, which exits on a fatal error.
type natsLogger struct {
	log            *slog.Logger
	fatal, refused atomic.Pointer[string]
	// frozen is closed once a write has failed. NATS then stores nothing more in
	// that stream until it is restarted, and tells only its log.
	frozen chan struct{}
}

func newLogger(log *slog.Logger) *natsLogger {
	return &natsLogger{log: log.With("from", "nats"), frozen: make(chan struct{})}
}

func (l *natsLogger) failure() error {
	if message := l.fatal.Load(); message != nil {
		return errors.New(*message)
	}
	return errors.New("it timed out")
}

func (l *natsLogger) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
	l.Errorf(format, args...)
}

func (l *natsLogger) Errorf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.log.Error(message)
	_, cause, found := strings.Cut(message, "Critical write error: ")
	if !found {
		return
	}
	first := l.refused.CompareAndSwap(nil, &cause)
	if first {
		close(l.frozen)
	}
}

func (l *natsLogger) writeError() string {
	if cause := l.refused.Load(); cause != nil {
		return *cause
	}
	return ""
}

func (l *natsLogger) Warnf(format string, args ...any) {
	// The passwords are random, and last only as long as the process.
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.log.Warn(fmt.Sprintf(format, args...))
	}
}
func (*natsLogger) Noticef(string, ...any) {}
func (*natsLogger) Debugf(string, ...any)  {}
func (*natsLogger) Tracef(string, ...any)  {}
