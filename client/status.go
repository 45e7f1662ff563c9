package client

import (
	"cmp"
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/version"
)

// Status describes the process that writes a ledger.
type Status struct {
	Running bool `json:"running"`
	// PID is zero for a folder's server in another container, where it means another process.
	PID int    `json:"pid,omitempty"`
	URL string `json:"url,omitempty"`
	Dir string `json:"dir"`
	// Version is the writer's, or this program's if none runs.
	Version string `json:"version"`
	// Seq is that of the last event known to have been acknowledged.
	Seq uint64 `json:"seq"`
	// Damage says why the ledger cannot be used, if it cannot.
	Damage string `json:"damage,omitempty"`
	// Ahead is how far the ledger's latest time lies ahead of the writer's clock, if that is far.
	Ahead events.Duration `json:"ahead,omitempty"`
	// Obstacle says why this caller can neither reach the folder's server nor start one, if so.
	Obstacle *commands.Error `json:"obstacle,omitempty"`
}

// Status says whether a writer is running. It never starts one.
func (c *Client) Status(ctx context.Context) (Status, error) {
	found, err := c.transport.Probe(ctx, c.newRequest())
	return Status{
		Running:  found.Running,
		PID:      found.PID,
		URL:      found.URL,
		Dir:      c.options.Dir,
		Version:  cmp.Or(found.Version, version.Version),
		Seq:      found.Seq,
		Damage:   found.Damage,
		Ahead:    found.Ahead,
		Obstacle: found.Obstacle,
	}, err
}

// Shutdown ends the folder's own server, if one is running, and waits until it
// has gone. The next call that needs a server starts one again.
func (c *Client) Shutdown(ctx context.Context) error {
	if c.transport.Remote() {
		return commands.Invalid.Errorf("this ledger is on a team's server or an external NATS system").
			WithHint("End its `taskledger serve` processes where they run.")
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	if err := local.Folder(c.options.Dir).Shutdown(ctx); err != nil {
		return commands.AsError(err)
	}
	return nil
}
