package cluster

import (
	"context"
	"sync/atomic"

	"github.com/taskledger/taskledger/internal/storage/natslog"
)

// leader is the engine.Leader of a member: it may write for as long as it holds the leader lease.
// An engine outlives a term, so this always asks the latest.
type leader struct {
	term atomic.Pointer[term]
	// full holds a limit's refusal during a fullTerm.
	full        atomic.Pointer[error]
	serversFull atomic.Bool
}

// Guard does not check the lease: a successor's fence makes the append itself fail. Where
// there is no room it refuses, after a renewal, which ends a fullTerm if there is room again.
func (l *leader) Guard() error {
	if l.refusal() == nil {
		return nil
	}
	if err := l.Confirm(context.Background()); err != nil {
		return err
	}
	return l.refusal()
}

// refusal says why there is no room for any command, if so.
func (l *leader) refusal() error {
	if refusal := l.full.Load(); refusal != nil {
		return *refusal
	}
	if l.serversFull.Load() {
		return natslog.ServerLimit.Refusal()
	}
	return nil
}

// Confirm waits for a renewal of the lease.
func (l *leader) Confirm(ctx context.Context) error {
	current := l.term.Load()
	if current == nil {
		return errDeposed
	}
	return current.confirm(ctx)
}

// NeedsFence is true where one fits, since a writer that has lost the lease may not know it yet.
func (l *leader) NeedsFence() bool { return l.full.Load() == nil }
