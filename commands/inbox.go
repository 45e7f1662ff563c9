package commands

import (
	"cmp"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// The most that one Inbox takes.
const (
	maxInboxMessages = 1000
	maxInboxBytes    = 4 << 20
)

// Inbox takes the caller's unread messages, oldest first. Each is given once,
// and again only to a retry of the same command.
type Inbox struct {
	// Limit and MaxBytes, if given, leave what a caller has no room for unread.
	// The first message is taken whatever its size.
	Limit    int `json:"limit,omitempty"`
	MaxBytes int `json:"maxBytes,omitempty"`
}

// Messages is part of an inbox.
type Messages struct {
	Messages []*projections.Message `json:"messages"`
	// Waiting counts the messages that are still unread.
	Waiting int `json:"waiting,omitempty"`
}

// Decide implements Command.
func (c Inbox) Decide(d *Draft) error {
	if err := d.CheckInbox(d.State()); err != nil {
		return err
	}
	// A notice that is due must not wait for the writer's next tick.
	if err := (notify{To: d.Actor}).Decide(d); err != nil {
		return err
	}
	limit := min(cmp.Or(c.Limit, maxInboxMessages), maxInboxMessages)
	room := min(cmp.Or(c.MaxBytes, maxInboxBytes), maxInboxBytes)
	received := &events.Received{}
	for message := range d.State().Mail.Unread(d.Actor) {
		room -= len(message.From) + len(message.Summary) + len(message.Text)
		if taken := len(received.Messages); taken > 0 && (taken >= limit || room < 0) {
			break
		}
		received.Messages = append(received.Messages, message.ID)
	}
	if len(received.Messages) > 0 {
		d.Emit(0, received)
	}
	return nil
}

// Reply gives the messages.
func (Inbox) Reply(o Outcome) (Messages, error) {
	inbox := Messages{Messages: []*projections.Message{}}
	for _, e := range o.Events {
		if received, ok := e.Data.(*events.Received); ok {
			for _, id := range received.Messages {
				inbox.Messages = append(inbox.Messages, o.State.Mail.Message(id))
			}
			inbox.Waiting = o.State.Mail.Waiting(e.Actor)
		}
	}
	return inbox, nil
}
