package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/system/wait"
)

// suspect reports whether an error would mean damage if it lasted.
func suspect(err error) bool {
	_, damaged := errors.AsType[*events.Damage](err)
	return damaged || errors.Is(err, natslog.ErrReplicaLacks) || errors.Is(err, jetstream.ErrStreamNotFound)
}

// checkDamage takes the outcome of one look at the ledger, and reports whether it is damaged. A
// suspect error has to outlast an election, and to come again after a rebuild from the start.
func (m *member) checkDamage(err error) (damaged bool) {
	if !suspect(err) {
		m.doubtedSince = time.Time{}
		m.damage.Store(nil)
		return false
	}
	if m.doubtedSince.IsZero() {
		m.doubtedSince = time.Now()
	}
	if m.options.mayBeClustered(m.conn) && time.Since(m.doubtedSince) < doubtFor {
		return false
	}
	doubted := m.engine.Swap(nil) // the next look rebuilds it
	if doubted != nil {
		if head := doubted.Ledger().Head; head.Seq > m.acknowledged.Seq {
			m.acknowledged = head
		}
		return false
	}
	m.damage.Store(commands.Damaged.Errorf("%v", err).
		WithHint("Restore the latest export into a ledger of another name, with --ledger."))
	return true
}

// reportDamage tells callers of the damage, unless another process can still
// write. It does not take the lease, whose head a process with a sound copy will need.
func (m *member) reportDamage(ctx context.Context, free bool) {
	m.become(ctx, Damaged, m.damage.Load())
	if !free {
		m.stopListening()
	} else if err := m.listen(); err != nil {
		m.log.Warn("cannot listen", "error", err)
	}
	_ = wait.Sleep(ctx, takeAfter) // each look rebuilds the state, so they are spaced out
}
