package cluster

import (
	"cmp"
	"context"
	"errors"

	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
)

var (
	errRoom    = errors.New("NATS has room again")
	errMovedOn = errors.New("another process has appended to the stream")
)

// fullTerm stands in for the lease and the fence while a limit keeps either from being
// written. Nothing is appended in it, and an answer is current if neither has moved.
type fullTerm struct {
	*member
	lease *natslog.LeaderLease
	// stream is a handle of its own, since the engine's belongs to another goroutine.
	stream   storage.Log
	position uint64
}

// answerReads serves queries and refuses commands, until there is room or anything fails.
func (m *member) answerReads(ctx context.Context, lease *natslog.LeaderLease, refusal error) (err error) {
	t := fullTerm{member: m, lease: lease}
	m.leader.full.Store(&refusal)
	defer m.leader.full.Store(nil)
	if t.stream, err = natslog.OpenExternal(ctx, m.js, m.options.Ledger, natslog.Options{MustExist: true}); err != nil {
		return err
	}
	if t.position, err = t.stream.Head(ctx); err != nil {
		return err
	}
	if err := m.engine.Load().CatchUp(ctx); err != nil {
		return err
	}
	return m.serveTerm(ctx, Full, t.renew)
}

func (t *fullTerm) renew(resign bool) error {
	ctx := context.Background()
	if other := t.readerElsewhere(); other != "" && other < t.id {
		return errDeposed
	}
	refusal := t.renewLease(t.lease, resign)
	if refusal == nil && !resign {
		refusal = t.stream.AppendMark(ctx, t.position, "fence", nil)
	}
	if !errors.Is(refusal, storage.ErrLimit) {
		return cmp.Or(refusal, errRoom)
	}
	t.leader.full.Store(&refusal)
	switch stored, err := t.leases.Read(ctx); {
	case err != nil:
		return err
	case stored.Revision != t.lease.Revision:
		return natslog.ErrLeaderLeaseTaken
	}
	position, err := t.stream.Head(ctx)
	if err == nil && position != t.position {
		return errMovedOn
	}
	return err
}
