package projections

import (
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// Message is what one agent told another. It is shared: never change one.
type Message struct {
	ID      events.MessageID `json:"id"`
	List    string           `json:"list"`
	Time    events.Time      `json:"time"`
	From    string           `json:"from"`
	To      string           `json:"to"`
	Text    string           `json:"text"`
	Summary string           `json:"summary,omitempty"`
	// User is the sender's token or NATS user, if it had one.
	User string `json:"user,omitempty"`
	// NoticeFor is set if the ledger wrote this to say that an agent is idle.
	NoticeFor events.MessageID `json:"noticeFor,omitempty"`
	ReadAt    events.Time      `json:"readAt,omitempty"`
}

// IdleWatch is a sender's wish to hear when a message's receiver holds no task.
type IdleWatch struct {
	Message *Message
	// Due is set from the moment that it holds none, however briefly.
	Due bool
}

// Mail holds a ledger's messages.
type Mail struct {
	Last    events.MessageID
	Watches []IdleWatch

	byID btree.Map[events.MessageID, *Message]
	// unread and received index message IDs by receiver.
	unread, received names
}

func (m Mail) fork() Mail {
	m.byID, m.unread, m.received = forkMap(m.byID), m.unread.fork(), m.received.fork()
	return m
}

// Message returns the message with that ID, or nil.
func (m *Mail) Message(id events.MessageID) *Message {
	message, _ := m.byID.Get(id)
	return message
}

// Unread yields the messages that wait for an agent, oldest first.
func (m *Mail) Unread(agent string) iter.Seq[*Message] { return m.lookup(&m.unread, agent) }

// Received yields all messages ever sent to an agent, oldest first.
func (m *Mail) Received(agent string) iter.Seq[*Message] { return m.lookup(&m.received, agent) }

func (m *Mail) lookup(index *names, agent string) iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		for id := range index.from(agent, 0) {
			if !yield(m.Message(events.MessageID(id))) {
				return
			}
		}
	}
}

// Waiting counts an agent's unread messages.
func (m *Mail) Waiting(agent string) (n int) {
	for range m.unread.from(agent, 0) {
		n++
	}
	return n
}

func (m *Mail) put(message *Message) {
	m.Last = max(m.Last, message.ID)
	m.byID.Set(message.ID, message)
	m.received.put(message.To, uint64(message.ID), true)
	m.unread.put(message.To, uint64(message.ID), message.ReadAt == 0)
}

func (s *State) applyMail(e *events.Event) {
	m := &s.Mail
	switch data := e.Data.(type) {
	case *events.Sent:
		message := &Message{
			ID: data.Message, List: e.List, Time: e.StoredAt(), From: e.Actor, User: e.User, To: data.To,
			Text: data.Text, Summary: data.Summary, NoticeFor: data.NoticeFor,
		}
		m.put(message)
		if data.NoticeFor != 0 {
			m.Watches = slices.DeleteFunc(
				slices.Clone(m.Watches),
				func(w IdleWatch) bool { return w.Message.ID == data.NoticeFor },
			)
		}
		if data.NotifyWhenIdle {
			m.Watches = append(slices.Clip(m.Watches), IdleWatch{Message: message})
			s.checkIdle(data.To)
		}
	case *events.Repaired:
		m.Last += events.MessageID(data.LostEvents) // each may have taken an ID
	case *events.Received:
		for _, id := range data.Messages {
			if message := m.Message(id); message != nil {
				read := *message
				read.ReadAt = e.StoredAt()
				m.put(&read)
			}
		}
	}
}

// checkIdle makes the watches on an agent due if it holds no task.
func (s *State) checkIdle(name string) {
	if s.Agent(name).Holding > 0 {
		return
	}
	cloned := false
	for i, watch := range s.Mail.Watches {
		if watch.Message.To == name && !watch.Due {
			if !cloned {
				s.Mail.Watches, cloned = slices.Clone(s.Mail.Watches), true
			}
			s.Mail.Watches[i].Due = true
		}
	}
}
