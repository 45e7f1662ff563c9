package replay

import (
	"context"

	"github.com/taskledger/taskledger/events"
)

// Verify asks whether a ledger is sound. Its hash chain is checked as it is
// rebuilt: by Open, or by a server, which replays it anew for this query.
type Verify struct {
	// Head, noted earlier and kept elsewhere, must be part of the chain. Without
	// it, a ledger that was rewritten from some event on would pass.
	Head *events.Head `json:"head,omitempty"`
}

// Verified describes a sound ledger.
type Verified struct {
	OK       bool        `json:"ok"`
	Events   uint64      `json:"events"`
	Head     events.Head `json:"head"`
	Anchored bool        `json:"anchored"`
	// Strangers counts the messages in the stream that no writer put there.
	Strangers int `json:"strangers,omitempty"`
	// Rebuilt says that the snapshot or the state in memory differed from a
	// replay of the events, and was replaced by it.
	Rebuilt bool `json:"rebuilt,omitempty"`
}

// Answer implements Query.
func (q Verify) Answer(ctx context.Context, v View) (Verified, error) {
	if q.Head != nil && q.Head.Seq > v.Head.Seq {
		return Verified{}, &events.Damage{Seq: v.Head.Seq + 1, Reason: "is missing: the given head lies beyond the end"}
	}
	if q.Head != nil && q.Head.Seq > 0 {
		record, err := v.record(ctx, q.Head.Seq)
		if err != nil {
			return Verified{}, err
		}
		if record.Hash != q.Head.Hash {
			return Verified{}, &events.Damage{
				Seq:    record.Seq,
				Reason: "does not have the hash of the given head: it or an earlier event was rewritten",
			}
		}
	}
	return Verified{OK: true, Events: v.Head.Seq, Head: v.Head, Anchored: q.Head != nil}, nil
}
