package natsbus

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/transport"
)

type connection struct {
	*nats.Conn
	// ended is closed with the connection.
	ended chan struct{}
}

// open returns the current connection, or nil if there is none or it has ended.
func (c *Client) open() *connection {
	if conn := c.current.Load(); conn != nil && !conn.IsClosed() {
		return conn
	}
	return nil
}

// connect returns a live connection. Where there is no ledger, it makes one if
// create is set, and gives transport.ErrNoLedger otherwise.
func (c *Client) connect(ctx context.Context, create bool) (*connection, error) {
	if conn := c.open(); conn != nil {
		return conn, nil
	}
	select {
	case c.dialing <- struct{}{}:
		defer func() { <-c.dialing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if conn := c.open(); conn != nil {
		return conn, nil
	}
	if err := c.keep(nil); err != nil {
		return nil, err
	}

	dialed, err := c.dial(ctx, create)
	if err != nil {
		return nil, err
	}
	conn := &connection{Conn: dialed, ended: make(chan struct{})}
	end := sync.OnceFunc(func() { close(conn.ended) })
	dialed.SetClosedHandler(func(*nats.Conn) { end() })
	if dialed.IsClosed() {
		end()
	}
	return conn, c.keep(conn)
}

// keep makes conn, if any, the current connection, unless the client is closed.
func (c *Client) keep(conn *connection) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		if conn != nil {
			conn.Close()
		}
		return transport.ErrClosed()
	}
	if conn != nil {
		c.current.Store(conn)
	}
	return nil
}

// dial makes a connection. One to the folder's own server ends when that server
// goes away. An error with a code is final; any other is worth another try.
func (c *Client) dial(ctx context.Context, create bool) (*nats.Conn, error) {
	folder := c.options.Folder
	// The folder may have been connected since this client was opened.
	if remote, err := folder.Remote(c.options.Remote); err != nil {
		return nil, err
	} else if remote.URL != "" {
		c.remote.Store(true)
		return remote.Dial(nats.ErrorHandler(c.denials.report))
	}
	if team, _ := folder.Team(); team.URL != "" {
		return nil, commands.Unavailable.Errorf("the folder has been connected to %s", team.URL).
			WithHint("Start this program again.")
	}
	switch {
	case c.dialOnly:
		conn, address, err := folder.Reach(ctx)
		if errors.Is(err, local.ErrNoServer) {
			return nil, commands.NotRunning.Errorf("%v", err)
		}
		c.probed = address
		return conn, err
	case folder.Exists():
	case c.current.Load() != nil:
		// Starting afresh would look as if all tasks had vanished.
		return nil, commands.Unavailable.Errorf("the ledger in %s was moved or removed", folder).
			WithHint("Start this program again, with --dir if the ledger was moved.")
	case !create:
		return nil, transport.ErrNoLedger
	}
	return folder.Connect(ctx, c.options.Launcher)
}
