// Package client is the Go API of a ledger.
//
// A Client finds the ledger as the CLI does, starts its server when needed, and
// retries through restarts and failovers without ever doing a command twice.
// Failures are *commands.Error values: test them with errors.Is and a code,
// such as commands.NoneReady.
package client

import (
	"cmp"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/projections"
)

// Client calls one list of one ledger, as one agent. It is safe for concurrent
// use.
type Client struct {
	options   Options
	transport transport.Transport
	claims    *claims
}

// Open checks the options. It connects on the first call, and creates the
// ledger on the first write; until then, reads give empty answers.
func Open(options Options) (_ *Client, err error) {
	options = options.withEnv()
	if options.WorkDir, err = filepath.Abs(options.WorkDir); err != nil {
		return nil, commands.AsError(err)
	}
	dirGiven := options.Dir != ""
	options.Dir = string(local.Find(options.Dir, options.WorkDir))
	options, err = options.withSaved(dirGiven)
	if err != nil && options.Export == nil {
		return nil, commands.AsError(cmp.Or(local.Folder(options.Dir).CheckAccess(), err))
	}
	if options.Ledger, err = commands.CleanName("ledger", cmp.Or(options.Ledger, api.DefaultLedger)); err != nil {
		return nil, err
	}
	if options.Agent == "" {
		options.Agent = osUser()
	}
	options.Held = cmp.Or(options.Held, options.workersClaim())
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Binary = cmp.Or(options.Binary, "taskledger")
	c := &Client{options: options, claims: new(claims)}
	if c.transport, err = newTransport(options); err != nil {
		return nil, err
	}
	if c, err = c.InList(cmp.Or(options.List, api.DefaultList)); err != nil {
		return nil, err
	}
	if held := c.Under(); held != nil {
		c.claims.remember(&projections.Row{List: held.List, ID: held.Task, Claim: held.Claim})
	}
	return c.As(options.Agent)
}

// Hosted is for taskledger's own HTTP server: a client that acts there for a caller elsewhere. It
// takes nothing from the environment, has no origin, and opens no file.
func Hosted(t transport.Transport, ledger, agent string) *Client {
	options := Options{Ledger: ledger, List: api.DefaultList, Agent: agent, Timeout: DefaultTimeout}
	return &Client{options: options, transport: t, claims: new(claims)}
}

// IsHosted reports whether the client came from Hosted, so that this machine is not its caller's.
func (c *Client) IsHosted() bool { return c.options.WorkDir == "" }

// InSession returns a client for one MCP connection, which shares c's connection but none of its claims.
func (c *Client) InSession(session string) *Client {
	other := *c
	other.options.Session, other.claims = session, new(claims)
	return &other
}

func osUser() string {
	current, err := user.Current()
	switch {
	case err != nil:
		return "anonymous"
	case strings.EqualFold(current.Username, events.WriterName):
		return current.Username + "-user" // a service account must not pass for the writer
	}
	return current.Username
}

// InList returns a client for another list, which shares c's connection.
func (c *Client) InList(name string) (_ *Client, err error) {
	other := *c
	if other.options.List, err = commands.CleanName("list", name); err != nil {
		return nil, err
	}
	return &other, nil
}

// As returns a client under another agent's name, which shares c's connection.
func (c *Client) As(agent string) (_ *Client, err error) {
	other := *c
	if other.options.Agent, err = commands.CleanAgent(agent); err != nil {
		return nil, err
	}
	return &other, nil
}

// Options returns the options in force, with the defaults filled in.
func (c *Client) Options() Options { return c.options }

// Close ends the connection, also for the clients that share it. It releases no
// claims.
func (c *Client) Close() { c.transport.Close() }
