package client

import (
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// originFor is how long an origin is reused: a fleet's claims come far more
// often than its commits.
const originFor = 250 * time.Millisecond

// lastOrigin serves all the clients of a process, which mostly work in one place.
var lastOrigin atomic.Pointer[cachedOrigin]

type cachedOrigin struct {
	*events.Origin
	workDir string
	read    time.Time
}

// withOrigin says where the caller's work lies.
func (c *Client) withOrigin(request *api.Request) { request.Origin = c.origin() }

func (c *Client) origin() *events.Origin {
	if c.IsHosted() {
		return nil
	}
	origin := lastOrigin.Load()
	if origin == nil || origin.workDir != c.options.WorkDir || time.Since(origin.read) > originFor {
		origin = &cachedOrigin{repo.Origin(c.options.WorkDir), c.options.WorkDir, time.Now()}
		lastOrigin.Store(origin)
	}
	return origin.Origin
}

// ConnectionName is the agent name of a host's MCP connection, unless it is given one. It ends in
// the client's worktree, as in "claude-code@api-fix", or over HTTP in the token's name.
func (c *Client) ConnectionName(host string) string {
	place := c.options.Agent
	if origin := c.origin(); origin != nil {
		place = filepath.Base(origin.Worktree)
	}
	return phrase.Clip(render.Line(host), 64) + "@" + phrase.Clip(render.Line(place), 128)
}
