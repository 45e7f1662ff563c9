package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// Verify asks whether a ledger is sound. Its hash chain is checked as it is
// rebuilt: by Open, or by a server, which replays it anew for this query.
type Verify struct {
	// Head, noted earlier and kept elsewhere, must be part of the chain. Without
	// it, a ledger that was rewritten from some event on would pass.
	Head *events.Head `json:"head,omitempty"`
	// AcceptRedactions lets Head pass although events up to it were redacted later.
	AcceptRedactions bool `json:"acceptRedactions,omitempty"`
}

// Verified describes a sound ledger.
type Verified struct {
	OK       bool        `json:"ok"`
	Events   uint64      `json:"events"`
	Head     events.Head `json:"head"`
	Anchored bool        `json:"anchored"`
	// Redacted lists the events that redactions replaced.
	Redacted []uint64 `json:"redacted,omitempty"`
	// AnchoredAfter, once redactions were accepted, is the last event up to the given head that they
	// replaced. The head proves the events after it. The rest are chained through the redaction's word.
	AnchoredAfter uint64 `json:"anchoredAfter,omitempty"`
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
	if err := v.CheckRedactions(); err != nil {
		return Verified{}, err
	}
	verified := Verified{
		OK: true, Events: v.Head.Seq, Head: v.Head, Anchored: q.Head != nil, Redacted: v.redactions.Seqs(),
	}
	if q.Head == nil {
		return verified, nil
	}
	later, lastReplaced := v.redactionsSince(q.Head.Seq)
	if len(later) > 0 && !q.AcceptRedactions {
		return Verified{}, v.errRedacted(ctx, later)
	}
	verified.AnchoredAfter = lastReplaced
	return verified, nil
}

// redactionsSince lists the redactions after an event that replaced it or an earlier one.
func (l *Ledger) redactionsSince(seq uint64) (later []uint64, lastReplaced uint64) {
	for _, voucher := range l.redactions.Vouchers {
		for _, replaced := range voucher.Replaced {
			if replaced.Seq <= seq && seq < voucher.Seq {
				later, lastReplaced = append(later, voucher.Seq), max(lastReplaced, replaced.Seq)
			}
		}
	}
	return slices.Compact(later), lastReplaced
}

func (l *Ledger) errRedacted(ctx context.Context, seqs []uint64) error {
	var accounts []string
	for record, err := range l.Log.Read(ctx, seqs) {
		if err != nil {
			return err
		}
		who, why := record.Who(), "no reason given"
		if data, ok := record.Data.(*events.Redacted); ok && data.Reason != "" {
			why = fmt.Sprintf("%.200q", data.Reason)
		}
		accounts = append(accounts, fmt.Sprintf("by %s at event %d, %s", who, record.Seq, why))
	}
	return commands.Stale.
		Errorf("events up to the given head were redacted after it: %s", strings.Join(accounts, "; ")).
		WithHint("If that was right, verify again with --accept-redactions, and keep the new head.")
}
