package client

import (
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
)

// Checkpoint records a commit that holds the files of a claim's worktree.
func (c *Client) Checkpoint(ctx context.Context, checkpoint commands.Checkpoint) error {
	_, err := call(ctx, c, api.Checkpoint, checkpoint)
	return err
}

// Overhear calls heard with new events of one type, of any list, until ctx or the connection
// ends. Unlike Watch it may miss some, and costs nothing for events of other types.
func (c *Client) Overhear(ctx context.Context, eventType events.Type, heard func(*events.Event)) error {
	feed, err := c.transport.Subscribe(ctx, eventType)
	if err != nil {
		return err
	}
	defer feed.Close()
	for {
		raw, err := feed.Next(ctx, nil)
		if err != nil {
			return err
		}
		if event, err := events.Decode(raw); err == nil {
			heard(&event)
		}
	}
}
