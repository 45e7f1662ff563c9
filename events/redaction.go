package events

import (
	"fmt"
	"maps"
	"slices"
)

// LedgerRedacted vouches for the events that a redaction replaced.
var LedgerRedacted = define[Redacted]("ledger.redacted")

// RedactedRequest stands in place of the digest of a request whose text was redacted.
const RedactedRequest = "redacted"

// Redacted records a redaction. One of very many events has several of these.
type Redacted struct {
	Reason   string        `json:"reason,omitempty"`
	Replaced []Replacement `json:"replaced"`
}

// Replacement names a replaced event by the SHA-256 of the bytes that it has now.
type Replacement struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// Type implements Data.
func (*Redacted) Type() Type { return LedgerRedacted }

func (r *Redacted) String() string {
	text := fmt.Sprintf("redacted %d of the ledger's events", len(r.Replaced))
	if r.Reason != "" {
		text += fmt.Sprintf(": %.160s", r.Reason)
	}
	return text
}

// Reseal gives the record that holds r's event as it is now, and keeps r's place in the chain.
// A Redacted event has to vouch for it.
func (r *Record) Reseal() (Record, error) {
	e := r.Event
	e.Original = r.Hash
	raw, err := Marshal(&e)
	if err != nil {
		return Record{}, err
	}
	return Read(raw)
}

// Replacement is what a Redacted event says to vouch for r.
func (r *Record) Replacement() Replacement { return Replacement{Seq: r.Seq, Hash: hash(r.Raw)} }

// Redactions checks what a Chain cannot: that a redaction vouches for each replaced event. Its
// slices only grow, so a copy is not affected by what is added to the original. The zero value
// starts at the beginning of a ledger.
type Redactions struct {
	Replaced []Replacement
	Vouchers []Voucher
	// Repaired is the seq of the last repair.
	Repaired uint64
}

// Voucher is what the Redacted event at Seq vouches for.
type Voucher struct {
	Seq      uint64
	Replaced []Replacement
}

// Add takes the next record.
func (s *Redactions) Add(r *Record) {
	if r.Original != "" {
		s.Replaced = append(s.Replaced, r.Replacement())
	}
	switch data := r.Data.(type) {
	case *Redacted:
		s.Vouchers = append(s.Vouchers, Voucher{r.Seq, data.Replaced})
	case *Repaired:
		s.Repaired = r.Seq
	}
}

// lastWord is what the last redaction to name an event said of it.
type lastWord struct {
	by   uint64
	hash string
}

func (s *Redactions) lastWords() map[uint64]lastWord {
	words := map[uint64]lastWord{}
	for _, voucher := range s.Vouchers {
		for _, named := range voucher.Replaced {
			// Only an earlier event can be vouched for, so that the last voucher is itself in the chain.
			if named.Seq < voucher.Seq {
				words[named.Seq] = lastWord{voucher.Seq, named.Hash}
			}
		}
	}
	return words
}

// Seqs lists, in order, the events that redactions say they replaced.
func (s *Redactions) Seqs() []uint64 { return slices.Sorted(maps.Keys(s.lastWords())) }

// Unvouched lists the replaced events whose bytes are not those that a redaction left.
func (s *Redactions) Unvouched() []Replacement {
	words := s.lastWords()
	return slices.DeleteFunc(slices.Clone(s.Replaced), func(r Replacement) bool { return words[r.Seq].hash == r.Hash })
}

// Err gives a *Damage if the replaced events are not those that the redactions name. Ask at the end
// of the history, since a redaction is recorded after the events that it replaces.
func (s *Redactions) Err() error {
	words := s.lastWords()
	for _, replaced := range s.Replaced {
		if words[replaced.Seq].hash != replaced.Hash {
			return &Damage{Seq: replaced.Seq, Reason: "was replaced, and no redaction vouches for it"}
		}
		delete(words, replaced.Seq)
	}
	for _, seq := range slices.Sorted(maps.Keys(words)) {
		// A repair chains events anew, and they are then no longer replacements.
		if by := words[seq].by; by > s.Repaired {
			return &Damage{Seq: seq, Reason: fmt.Sprintf("is not what the redaction at event %d left there", by)}
		}
	}
	return nil
}
