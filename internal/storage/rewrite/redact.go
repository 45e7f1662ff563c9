package rewrite

import (
	"bytes"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/redact"
	"github.com/taskledger/taskledger/internal/secrets"
)

const (
	// listedSeqs bounds the seqs in a result.
	listedSeqs = 100
	// perVoucher keeps a ledger.redacted event at half of the limit on an event.
	perVoucher = 5000
)

// Redactor takes a text out of a ledger's events, which it must be given in order from the first.
type Redactor struct {
	Result api.Redacted

	target redact.Target
	reason string
	// source is checked, since replacing a forged event again would make it look sound.
	source   events.Redactions
	replaced []events.Replacement
	digests  commands.ImportDigests
	// touched says that text was replaced in the command so far.
	touched bool
	head    events.Head
	time    events.Time
	lists   map[string]bool
	// list is that of the last event in which text was replaced.
	list string
}

// NewRedactor checks a request.
func NewRedactor(request api.Redaction) (*Redactor, error) {
	target, err := redact.NewTarget(request.Text, request.Detect)
	if err != nil {
		return nil, err
	}
	if len(request.Reason) > events.MaxText/2 {
		return nil, commands.TooLarge.Errorf("the reason has %d bytes, and the limit is 64 KiB", len(request.Reason)).
			WithHint("Say it in a line.")
	}
	return &Redactor{
		target: target, reason: secrets.Mask(target.Replace(request.Reason)),
		digests: commands.ImportDigests{}, lists: map[string]bool{},
	}, nil
}

// Target is what the redactor takes out.
func (r *Redactor) Target() redact.Target { return r.target }

// Redact replaces the next record, if it holds the text or a digest of it.
func (r *Redactor) Redact(record *events.Record) error {
	r.source.Add(record)
	r.head, r.time, r.lists[record.List] = record.Head(), record.Time, true
	inText := r.replaceTexts(record)
	r.touched = r.touched || inText
	inDigest := r.removeDigests(record)
	switch {
	case inText:
		r.Result.Events++
		r.list = record.List
		if len(r.Result.Seqs) < listedSeqs {
			r.Result.Seqs = append(r.Result.Seqs, record.Seq)
		}
	case inDigest:
		r.Result.Digests++
	default:
		return nil
	}
	replaced, err := record.Reseal()
	if err != nil {
		return err
	}
	if len(replaced.Raw) > events.MaxEvent {
		return commands.TooLarge.Errorf("event %d would grow past the limit of 1 MiB", record.Seq).
			WithHint("Redact a longer text, with some of the words around it.")
	}
	*record, r.replaced = replaced, append(r.replaced, replaced.Replacement())
	return nil
}

func (r *Redactor) replaceTexts(record *events.Record) bool {
	var names []string
	metadata := metadataOf(record.Data)
	changed := secrets.Walk(&record.Event, func(field secrets.Field, text string) string {
		replaced := r.target.Replace(text)
		switch {
		case replaced == text:
		case field.Free:
			r.digests.Add(text)
		case !slices.Contains(names, field.Name):
			names = append(names, field.Name)
			r.leave(field.Name, record.Seq)
		}
		return replaced
	})
	for key, value := range metadata {
		if changed && !bytes.Equal(value, metadataOf(record.Data)[key]) {
			r.digests.Add(string(value))
		}
	}
	return changed
}

func metadataOf(data events.Data) events.Metadata {
	switch data := data.(type) {
	case *events.Created:
		return data.Metadata
	case *events.Updated:
		return data.Metadata
	}
	return nil
}

func (r *Redactor) leave(field string, seq uint64) {
	if i := slices.IndexFunc(r.Result.Left, func(left api.Left) bool { return left.Field == field }); i >= 0 {
		r.Result.Left[i].Events++
	} else {
		r.Result.Left = append(r.Result.Left, api.Left{Field: field, Events: 1, First: seq})
	}
}

func (r *Redactor) removeDigests(record *events.Record) (removed bool) {
	if marked, ok := record.Data.(*events.Marked); ok {
		removed = r.digests.RemoveFrom(marked)
	}
	if r.touched && record.Request != "" && record.Request != events.RedactedRequest {
		record.Request, removed = events.RedactedRequest, true
	}
	r.touched = r.touched && !record.Last
	return removed
}

// Err gives an *events.Damage if the events so far, as they were, are not a sound ledger's.
func (r *Redactor) Err() error { return r.source.Err() }

// End gives the events that vouch for what was replaced, which follow the last record. They go
// into list if the ledger has it.
func (r *Redactor) End(env Env, list string) (vouchers []events.Record, _ error) {
	if !r.lists[list] {
		list = r.list
	}
	for replaced := range slices.Chunk(r.replaced, perVoucher) {
		e := env.event(list, &events.Redacted{Reason: r.reason, Replaced: replaced})
		e.Stamp(env.Now, r.time)
		record, err := events.Seal(e, r.head)
		if err != nil {
			return nil, err
		}
		vouchers, r.head = append(vouchers, record), record.Head()
	}
	return vouchers, r.Err()
}
