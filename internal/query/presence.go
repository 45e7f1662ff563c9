package query

import (
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Hello tells the writer that the caller's session is open, or that it is
// closing. It asks nothing.
type Hello struct {
	Leaving bool `json:"leaving,omitempty"`
}

// Answer implements replay.Query.
func (Hello) Answer(context.Context, replay.View) (struct{}, error) { return struct{}{}, nil }

// Peek asks for the caller's messages, and leaves them unread.
type Peek struct {
	// All includes the ones that have been read.
	All bool `json:"all,omitempty"`
	// Limit is the most wanted, oldest first. Zero is no limit.
	Limit int `json:"limit,omitempty"`
}

// Answer implements replay.Query.
func (q Peek) Answer(_ context.Context, v replay.View) (commands.Messages, error) {
	mail := &v.State.Mail
	inbox := commands.Messages{Messages: []*projections.Message{}, Waiting: mail.Waiting(v.Agent)}
	messages := mail.Unread(v.Agent)
	if q.All {
		messages = mail.Received(v.Agent)
	}
	for message := range messages {
		inbox.Messages = append(inbox.Messages, message)
		if len(inbox.Messages) == q.Limit {
			break
		}
	}
	return inbox, nil
}
