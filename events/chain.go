package events

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Head is a position in a ledger and the hash of the event there. The zero
// Head is an empty ledger. Its text is SEQ:HASH.
type Head struct {
	Seq  uint64
	Hash string
}

func (h Head) String() string { return strconv.FormatUint(h.Seq, 10) + ":" + h.Hash }

// MarshalText implements encoding.TextMarshaler.
func (h Head) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Head) UnmarshalText(text []byte) error {
	seq, hash, found := strings.Cut(strings.ToLower(strings.TrimSpace(string(text))), ":")
	n, seqErr := strconv.ParseUint(seq, 10, 64)
	sum, hashErr := hex.DecodeString(hash)
	if !found || seqErr != nil || hashErr != nil || (n > 0) != (len(sum) == sha256.Size) {
		return fmt.Errorf("%q is not a head like SEQ:HASH, as verify prints it", string(text))
	}
	*h = Head{Seq: n, Hash: hash}
	return nil
}

// Record is an event with its stored bytes. It marshals to JSON as those bytes.
type Record struct {
	Event
	Raw []byte
	// Hash is what the next event's Prev holds: the SHA-256 of Raw in hex, or else Original.
	Hash string
}

// Seal makes e the event that follows head. The record is read back from its bytes, so
// that nothing is stored which a replay could not read, or would read otherwise.
func Seal(e Event, head Head) (Record, error) {
	e.Format, e.Type, e.Seq, e.Prev, e.Original = Format, e.Data.Type(), head.Seq+1, head.Hash, ""
	raw, err := Marshal(&e)
	if err != nil {
		return Record{}, err
	}
	return Read(raw)
}

// Read decodes and hashes stored bytes. The record keeps raw.
func Read(raw []byte) (Record, error) {
	e, err := Decode(raw)
	return Record{Event: e, Raw: raw, Hash: cmp.Or(e.Original, hash(raw))}, err
}

// Head is the ledger's head once r is its last event.
func (r *Record) Head() Head { return Head{Seq: r.Seq, Hash: r.Hash} }

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) { return r.Raw, nil }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Record) UnmarshalJSON(raw []byte) (err error) {
	*r, err = Read(append([]byte(nil), raw...))
	return err
}

func hash(raw []byte) string {
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:])
}

// Damage names the first event that is missing, altered or cut off.
type Damage struct {
	Seq    uint64
	Reason string
}

func (d *Damage) Error() string { return fmt.Sprintf("event %d %s", d.Seq, d.Reason) }

// Unreadable turns a decoding error at seq into Damage, unless the event is
// merely of a newer format.
func Unreadable(seq uint64, err error) error {
	if errors.Is(err, ErrNewerFormat) {
		return fmt.Errorf("event %d: %w", seq, err)
	}
	return &Damage{Seq: seq, Reason: "is unreadable: " + err.Error()}
}

// Chain checks that records follow one another, and groups them into whole
// commands. The zero Chain starts at the beginning of a ledger. It takes a replaced
// event at its word, so a whole check needs Redactions too.
type Chain struct {
	// Head is the last event of the last whole command.
	Head Head
	open []Record
}

// Tip is the last record added, whether or not its command is whole.
func (c *Chain) Tip() Head {
	if len(c.open) > 0 {
		return c.open[len(c.open)-1].Head()
	}
	return c.Head
}

// Add takes the next record. If that ends a command, it returns the command's
// records, which are valid until the next call. An error is a *Damage.
func (c *Chain) Add(r Record) ([]Record, error) {
	tip := c.Tip()
	switch {
	case r.Seq != tip.Seq+1:
		return nil, &Damage{Seq: tip.Seq + 1, Reason: fmt.Sprintf("is missing: event %d stands in its place", r.Seq)}
	case r.Prev != tip.Hash:
		return nil, &Damage{
			Seq:    max(tip.Seq, 1),
			Reason: fmt.Sprintf("does not have the hash that event %d records; one of them was altered", r.Seq),
		}
	case len(r.Raw) > MaxEvent || strings.ContainsAny(r.List, ".*> \t\r\n"):
		return nil, &Damage{Seq: r.Seq, Reason: "is too long, or has a list name that no ledger would store"}
	case len(c.open) >= MaxEvents:
		return nil, &Damage{Seq: r.Seq, Reason: "belongs to a command that never ends"}
	}
	c.open = append(c.open, r)
	if !r.Last {
		return nil, nil
	}
	whole := c.open
	c.Head, c.open = r.Head(), c.open[:0]
	return whole, nil
}

// Abandon forgets the records of a command that never ended.
func (c *Chain) Abandon() { c.open = c.open[:0] }
