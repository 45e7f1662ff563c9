package natslog

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// leaseReserve is the part of a quota that events leave to the renewals of leader leases.
	leaseReserve = 4 << 10
	// conditionBytes is the most that an append's condition adds to a message, and
	// storedBytes the most that a batch's headers and NATS's record add to that.
	conditionBytes, storedBytes = 52, 140
	// batchRoom is far more than a batch takes, with what others store meanwhile.
	batchRoom = 128 << 20
	// trustRoomFor is how long other streams are taken not to have used a quota up.
	trustRoomFor = time.Second
)

// Limit is a bound on the bytes that a NATS system stores.
type Limit struct{ Name, Remedy string }

var (
	// ServerLimit is not among the Rooms, since an account cannot see it.
	ServerLimit = Limit{"a server's max_file_store", "Raise it in the jetstream block, or remove other streams."}
	quotaLimit  = Limit{"the account's storage quota", "Have the quota raised, or remove other streams of the account."}
)

func streamLimit(stream string) Limit {
	return Limit{
		"the max_bytes of the stream " + stream, "Raise it with `nats stream edit " + stream + " --max-bytes`.",
	}
}

// Room is how much of a limit is used, in the bytes of one replica.
type Room struct {
	Limit
	Used, Size int64
}

// Rooms gives the limits on a stream's growth, if it has any.
func Rooms(info *jetstream.StreamInfo, account *jetstream.AccountInfo) (rooms []Room) {
	if info.Config.MaxBytes > 0 {
		rooms = append(rooms, Room{streamLimit(info.Config.Name), int64(info.State.Bytes), info.Config.MaxBytes})
	}
	if _, quota := tierOf(account, info.Config.Replicas); quota.Size >= 0 {
		quota.Used += leaseReserve
		rooms = append(rooms, quota)
	}
	return rooms
}

// tierOf gives the limits for streams of so many replicas. The quota's Size is negative if there is none.
func tierOf(account *jetstream.AccountInfo, replicas int) (tier jetstream.Tier, quota Room) {
	copies := int64(max(replicas, 1))
	tier, tiered := account.Tiers[fmt.Sprint("R", copies)]
	if !tiered {
		tier = account.Tier
	}
	quota = Room{quotaLimit, int64(tier.Store) / copies, tier.Limits.MaxStore}
	// Use counts every replica. So does a flat quota, but not a tier's.
	if !tiered && quota.Size > 0 {
		quota.Size /= copies
	}
	return tier, quota
}

// allowance is what a writer knows of the limits on its appends. NATS would refuse
// a command only part of the way through, and what it had stored would take up room for good.
type allowance struct {
	tightest   Limit // the zero Limit if there is none
	left       int64
	maxMessage int
	lookedAt   time.Time
	// outdated is set once NATS has refused what the allowance let through.
	outdated bool
}

func (e *External) lookAtLimits(ctx context.Context) error {
	info, err := e.handle.Info(ctx)
	if err != nil {
		return err
	}
	account, err := e.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	a := allowance{left: math.MaxInt64, maxMessage: int(info.Config.MaxMsgSize), lookedAt: time.Now()}
	for _, room := range Rooms(info, account) {
		if left := room.Size - room.Used; left < a.left {
			a.tightest, a.left = room.Limit, left
		}
	}
	e.allowance = a
	return nil
}

// admit refuses messages that a limit would, but only on a fresh look at that limit.
func (e *External) admit(ctx context.Context, messages []*nats.Msg) error {
	a := &e.allowance
	need, refusal := a.measure(e.name, messages)
	doubtful := refusal != nil || a.outdated
	if doubtful || a.tightest != (Limit{}) && time.Since(a.lookedAt) > trustRoomFor {
		a.lookedAt = time.Now()
		if err := e.lookAtLimits(ctx); err != nil && doubtful {
			return err
		}
		need, refusal = a.measure(e.name, messages)
	}
	if refusal == nil {
		a.left -= need
	}
	return refusal
}

func (a *allowance) measure(stream string, messages []*nats.Msg) (need int64, refusal error) {
	for _, message := range messages {
		size := message.Size() + conditionBytes
		if a.maxMessage > 0 && size-len(message.Subject) > a.maxMessage {
			return 0, errOverMaxMessage(stream)
		}
		need += int64(size + storedBytes)
	}
	if need > a.left {
		return 0, a.tightest.Refusal()
	}
	return need, nil
}

// safeBatch is the most messages to send as one batch. If an unreplicated stream runs out of room
// within a batch, NATS sends no answer, and appends the rest when it is next started.
func (e *External) safeBatch() int {
	if e.replicas == 1 && (e.allowance.left < batchRoom || e.serverRoom != nil && e.serverRoom() < batchRoom) {
		return 1
	}
	return e.maxBatch
}
