package testbed

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

// Team is a `taskledger serve --listen` on loopback. It is killed with the test.
type Team struct {
	Server   *testcluster.Process
	URL, Dir string
	// Owner is a client on the server's own machine, which needs no token.
	Owner *client.Client

	t      testing.TB
	flags  []string
	tokens map[string]string
}

// Listen serves the ledger in dir on a free port.
func Listen(t testing.TB, dir string, flags ...string) *Team {
	t.Helper()
	team := &Team{Dir: dir, Owner: Client(t, dir, "owner"), t: t, flags: flags, tokens: map[string]string{}}
	if err := team.start("127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	team.URL = ServedURL(t, team.Server)
	t.Cleanup(func() {
		team.Server.Kill()
		reportFailure(team.Server.Log, t.Errorf)
	})
	return team
}

func (m *Team) start(address string) error {
	args := append([]string{"taskledger", "serve", "--dir", m.Dir, "--listen", address}, m.flags...)
	m.Server = testcluster.Program(filepath.Dir(m.Dir), args)
	if err := m.Server.Start(); err != nil {
		return err
	}
	return m.Server.AwaitOutput(m.t.Context(), "Serving at")
}

// ServedURL waits until a `taskledger serve --listen` serves, and says where.
func ServedURL(t testing.TB, server *testcluster.Process) string {
	t.Helper()
	if err := server.AwaitOutput(t.Context(), "Serving at"); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`Serving at (\S+)`).FindStringSubmatch(server.Output())[1]
}

// Restart sends the server SIGKILL, and starts another at the same URL.
func (m *Team) Restart() {
	m.t.Helper()
	m.Server.Kill()
	address := Must(url.Parse(m.URL))(m.t).Host
	// Some other connection may have been given the port for a moment.
	Eventually(m.t, "the server is back", func() bool { return m.start(address) == nil })
}

// Token gives the token of a name. The first call for that name makes it, with the role.
func (m *Team) Token(name string, role commands.Role) string {
	m.t.Helper()
	if m.tokens[name] == "" {
		m.tokens[name] = string(Must(m.Owner.CreateToken(m.t.Context(), name, role))(m.t).Token)
	}
	return m.tokens[name]
}

// Client calls over HTTP under the token of a name. It is closed with the test.
func (m *Team) Client(name string, role commands.Role) *client.Client {
	m.t.Helper()
	return Open(m.t, client.Options{Dir: m.t.TempDir(), URL: m.URL, Token: m.Token(name, role)})
}

// Open opens a patient client, which is closed with the test.
func Open(t testing.TB, options client.Options) *client.Client {
	t.Helper()
	options.Timeout = cmp.Or(options.Timeout, Patience)
	c := Must(client.Open(options))(t)
	t.Cleanup(c.Close)
	return c
}

// Ledger is a new ledger, with one of the ways to it.
type Ledger struct {
	// Client opens it as an agent who may do anything.
	Client func(agent string) *client.Client
	// Crash sends its server SIGKILL, and reports whether there was one. Another takes its place.
	Crash func() bool
}

// EachTransport runs a test in parallel over NATS and over HTTP.
func EachTransport(t *testing.T, test func(*testing.T, Ledger)) {
	t.Parallel()
	t.Run("nats", func(t *testing.T) {
		t.Parallel()
		dir := Dir(t)
		open := func(agent string) *client.Client { return Client(t, dir, agent) }
		test(t, Ledger{open, func() bool { return Kill(dir) }})
	})
	t.Run("http", func(t *testing.T) {
		t.Parallel()
		team := Listen(t, Dir(t))
		open := func(agent string) *client.Client { return team.Client(agent, commands.RoleAdmin) }
		crash := func() bool {
			team.Restart()
			return true
		}
		test(t, Ledger{open, crash})
	})
}
