package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

// theirs is a nats-server that someone else has set up, with no TLS and no credentials.
type theirs struct {
	*testing.T
	Listen, Monitor string
	server          *testcluster.Process
	dir             string
}

// startTheirs starts a server with more settings in its jetstream block, and more lines after that.
func startTheirs(t *testing.T, jetStream string, more ...string) theirs {
	t.Helper()
	s := theirs{T: t, Listen: testcluster.FreeAddress(), Monitor: testcluster.FreeAddress(), dir: t.TempDir()}
	s.server = testbed.Must(testcluster.NATS(s.dir))(t)
	t.Cleanup(s.server.Kill)
	s.restart(jetStream, more...)
	return s
}

func (s theirs) restart(jetStream string, more ...string) {
	s.Helper()
	s.server.Kill()
	conf := fmt.Sprintf("server_name: %q\nlisten: %[1]q\nhttp: %q\n"+
		"jetstream {store_dir: store, sync_interval: always\n%s\n}\n%s\n",
		s.Listen, s.Monitor, jetStream, strings.Join(more, "\n"))
	check(s.T, os.WriteFile(filepath.Join(s.dir, "nats.conf"), []byte(conf), 0o600))
	check(s.T, s.server.Start())
	check(s.T, s.server.AwaitOutput(s.Context(), "Server is ready"))
}

// account puts every client in an account with the given JetStream limits.
func account(limits string) string {
	return "accounts {A {jetstream {" + limits + "}, users: [{user: a, password: a}]}}\nno_auth_user: a"
}

// run starts a verb of the program that goes to this server.
func (s theirs) run(args ...string) *testcluster.Process {
	s.Helper()
	dir := s.TempDir()
	command := slices.Concat([]string{"taskledger"}, args, []string{"--nats", s.Listen, "--dir", dir})
	p := testcluster.Program(dir, command)
	s.Cleanup(p.Kill)
	check(s.T, p.Start())
	return p
}

// says waits until a program has printed each text.
func (s theirs) says(p *testcluster.Process, texts ...string) *testcluster.Process {
	s.Helper()
	for _, text := range texts {
		check(s.T, p.AwaitOutput(s.Context(), text))
	}
	return p
}

func (s theirs) tryServe(args ...string) *testcluster.Process {
	s.Helper()
	return s.run(append([]string{"serve", "--nats-monitor", s.Monitor}, args...)...)
}

func (s theirs) serve(args ...string) *testcluster.Process {
	s.Helper()
	return s.says(s.tryServe(args...), "Serving")
}

func (s theirs) client() *client.Client {
	return open(s.T, client.Options{Dir: s.TempDir(), NATS: s.Listen, Agent: "ann", Timeout: testbed.Patience})
}

func (s theirs) jetStream() jetstream.JetStream {
	conn := testbed.Must(nats.Connect(s.Listen))(s)
	s.Cleanup(conn.Close)
	return testbed.Must(jetstream.New(conn, jetstream.WithDefaultTimeout(testbed.Patience)))(s)
}

func (s theirs) stream() *jetstream.StreamInfo {
	return testbed.Must(s.jetStream().Stream(s.Context(), "TASKLEDGER_main"))(s).CachedInfo()
}

func (s theirs) editStream(edit func(*jetstream.StreamConfig)) {
	config := s.stream().Config
	edit(&config)
	testbed.Must(s.jetStream().UpdateStream(s.Context(), config))(s)
}
