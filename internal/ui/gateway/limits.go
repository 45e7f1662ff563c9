package gateway

import (
	"context"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/commands"
)

// The bounds on one request.
const (
	maxHeaders = 16 << 10
	// headerTime is how long a new connection may take to say what it wants.
	headerTime = 10 * time.Second
	// transferTime is how long a body may take to arrive, and a write to be taken.
	transferTime = time.Minute
	idleTime     = 2 * time.Minute
)

// The bounds on one token. Sessions have mcp.MaxSessions.
const (
	maxRequests = 1024 // that are open, streams apart
	maxStreams  = 2000
	maxIdle     = 512 // connections
	maxSignIns  = 32  // browsers
)

// A quota counts what one token has open.
type quota struct {
	limit int32
	what  string
	used  atomic.Int32
}

func (q *quota) take() error {
	used := q.used.Add(1)
	if used <= q.limit {
		return nil
	}
	q.give()
	return commands.Unavailable.Errorf("the token has %d %s open, which is the limit", q.limit, q.what).
		WithHint("Close some, or use another token.")
}

func (q *quota) give() { q.used.Add(-1) }

// boundBody gives a body its time. The server lifts the deadline once all of it has been read.
func boundBody(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTime))
	}
}

// link is a connection, which counts as idle for the token that used it last.
type link struct {
	user atomic.Pointer[holder]
	// idle is the quota that it is counted in.
	idle atomic.Pointer[quota]
}

type linkKey struct{}

// links follows a server's connections. It holds a *link for each net.Conn.
type links struct{ all sync.Map }

func (l *links) open(ctx context.Context, conn net.Conn) context.Context {
	opened := new(link)
	l.all.Store(conn, opened)
	return context.WithValue(ctx, linkKey{}, opened)
}

// changed closes a connection that has gone idle, if its token has too many.
func (l *links) changed(conn net.Conn, state http.ConnState) {
	found, ok := l.all.Load(conn)
	if !ok {
		return
	}
	current := found.(*link)
	if counted := current.idle.Swap(nil); counted != nil {
		counted.give()
	}
	switch user := current.user.Load(); {
	case state == http.StateClosed || state == http.StateHijacked:
		l.all.Delete(conn)
	case state != http.StateIdle || user == nil:
	case user.idle.take() != nil:
		_ = conn.Close()
	default:
		current.idle.Store(&user.idle)
	}
}
