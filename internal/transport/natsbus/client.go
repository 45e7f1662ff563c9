package natsbus

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/proc"
	"github.com/taskledger/taskledger/internal/transport"
)

// probeTimeout keeps a question about a server from waiting long for one.
const probeTimeout = 5 * time.Second

// Options say how to reach a ledger.
type Options struct {
	Ledger string
	// Folder's own server is used, unless Remote or the folder names an external system.
	Folder   local.Folder
	Remote   local.Remote
	Launcher local.Launcher
	// Timeout bounds how long a call goes without an answer.
	Timeout time.Duration
}

// Client is a transport.Transport. It connects on first use, starts the folder's server if need
// be, and makes a new connection when one has ended.
type Client struct {
	options Options
	// dialOnly keeps it from starting a server, or waiting for a writer.
	dialOnly bool
	// probed is the address of the folder's server, once dialOnly has found one.
	probed      local.Address
	current     atomic.Pointer[connection]
	remote      atomic.Bool
	reconnector local.Reconnector
	denials     denials

	dialing chan struct{} // a lock that a context can give up on
	mu      sync.Mutex
	closed  bool
}

// NewClient returns a client that is not connected yet.
func NewClient(options Options) *Client {
	c := &Client{options: options, dialing: make(chan struct{}, 1)}
	c.remote.Store(options.Remote.URL != "")
	return c
}

// Live is always true.
func (*Client) Live() bool { return true }

// Remote reports whether the ledger is on an external NATS system.
func (c *Client) Remote() bool { return c.remote.Load() }

// Probe implements transport.Transport, on a connection of its own.
func (c *Client) Probe(ctx context.Context, caller api.Request) (probed transport.Probed, _ error) {
	if c.options.Remote.URL != "" {
		probed.URL = c.options.Remote.Redacted()
	} else {
		head, _ := c.options.Folder.Acknowledged(c.options.Ledger) // a folder that cannot be read shows none
		probed.Seq = head.Seq
	}
	probe := NewClient(c.options)
	probe.options.Timeout, probe.dialOnly = min(c.options.Timeout, probeTimeout), true
	defer probe.Close()
	writer, err := transport.Call(ctx, probe, api.Status, caller, &struct{}{})
	obstacle, _ := errors.AsType[*local.OutOfReach](err)
	switch {
	case err == nil:
		writer.Seq = max(writer.Seq, probed.Seq)
		probed.Writer, probed.Running = writer, true
		probed.URL = cmp.Or(probed.URL, probe.probed.URL,
			local.Remote{URL: probe.current.Load().ConnectedUrl()}.Redacted())
	case obstacle != nil && obstacle.Running:
		probed.PID, probed.Version = probe.probed.PID, probe.probed.Version
	case !errors.Is(err, commands.NotRunning):
		return probed, err
	case !probe.Remote():
		obstacle = c.options.Folder.Obstacle()
	}
	if obstacle != nil {
		probed.Running, probed.Obstacle = obstacle.Running, obstacle.Cause
	}
	if space := probe.probed.PIDSpace; space != "" && space != proc.Space() {
		probed.PID = 0
	}
	return probed, nil
}

// Close ends the connection, and refuses later calls.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if conn := c.current.Load(); conn != nil {
		conn.Close()
	}
}
