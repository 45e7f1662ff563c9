package cluster

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/system/wait"
)

// peer is what a process tells the others that serve a ledger of the same name. They
// ask over plain NATS, which works when JetStream is full and reaches across leaf links.
type peer struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`
	home
}

// home tells a ledger's stream from others of its name.
type home struct {
	Domain  string `json:"domain"`
	Inlet   string `json:"inlet"`
	Created int64  `json:"created"`
}

func peersSubject(ledger string) string { return "taskledger." + ledger + ".peers" }

func (m *member) answerPeer(msg *nats.Msg) {
	role, home := m.role.Load(), m.home.Load()
	if role != nil && home != nil && *role != Damaged {
		answer, _ := json.Marshal(peer{m.id, *role, *home}) // it is only strings and numbers
		_ = msg.Respond(answer)
	}
}

// askPeers notes who answers reads while the system is full. It gives an error if a ledger
// of this name was made earlier, beyond a link that was down: both would take every command.
func (m *member) askPeers() (err error) {
	own, reader := m.home.Load(), ""
	if own == nil {
		return nil
	}
	gather(m.conn, peersSubject(m.options.Ledger), askTimeout/8, func(data []byte) bool {
		var other peer
		switch {
		case json.Unmarshal(data, &other) != nil || other.ID == m.id:
		case other.Domain == own.Domain && other.Inlet == own.Inlet:
			if other.Role == Full && (reader == "" || other.ID < reader) {
				reader = other.ID
			}
		case other.Created < own.Created:
			err = commands.Invalid.Errorf("an older ledger named %s is served from another JetStream, "+
				"and its callers reach this one too", m.options.Ledger).
				WithHint("To serve that one, give its domain with --domain. To keep this one's events, " +
					"serve and export it while the leaf link is down, and restore it under another name.")
		}
		return err == nil
	})
	m.otherReader.Store(&reader)
	return err
}

// watchPeers asks until ctx ends.
func (m *member) watchPeers(ctx context.Context, stop context.CancelCauseFunc) {
	for ; ctx.Err() == nil; _ = wait.Sleep(ctx, lookEvery) {
		if err := m.askPeers(); err != nil {
			stop(err)
		}
	}
}

// readerElsewhere gives the least ID of the other processes that have the role Full, or "".
func (m *member) readerElsewhere() string {
	if id := m.otherReader.Load(); id != nil {
		return *id
	}
	return ""
}
