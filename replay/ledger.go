// Package replay rebuilds a ledger from its events and answers questions about
// it, now or at any earlier point. The server answers with this package, and
// an audit tool can do the same on an export.
//
// The package is pure: it opens nothing and reads no clock. Events reach it
// through a Log or an io.ReaderAt that the caller supplies.
package replay

import (
	"context"
	"encoding/gob"
	"iter"
	"slices"
	"sort"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Log holds a ledger's events.
type Log interface {
	// Read yields the records with the given seqs, which ascend. It ends with
	// an *events.Damage at one that is missing or unreadable.
	Read(ctx context.Context, seqs []uint64) iter.Seq2[events.Record, error]
}

// Ledger is the state as of Head, with an index into the events behind it.
type Ledger struct {
	State *projections.State
	Head  events.Head
	Log   Log

	index index
	// setbacks holds the seqs of the events before which the clock went backward.
	setbacks   []uint64
	library    library
	redactions events.Redactions
}

// New returns an empty ledger whose events will be found in log.
func New(log Log) *Ledger { return &Ledger{State: new(projections.State), Log: log} }

// Empty returns a ledger that has no events and will get none.
func Empty() *Ledger { return New(new(exportLog)) }

// Fork returns a ledger to apply further events to. The original must not
// change afterwards, and only one fork of it may be in use.
func (l *Ledger) Fork() *Ledger {
	fork := *l
	fork.State, fork.library = l.State.Fork(), l.library.fork()
	return &fork
}

// Apply folds in the next event. Serving and replay both go through it.
func (l *Ledger) Apply(r *events.Record) {
	next, list := entry{Time: r.StoredAt(), List: uint32(r.Seq)}, l.State.List(r.List)
	if list.Since != 0 {
		next.List = uint32(list.Since)
	}
	task := list.Task(r.Task)
	if task != nil {
		next.Back = uint32(r.Seq - task.LastSeq())
	}
	// In a forged history, an event can be about a task that is yet to be made.
	if task != nil || r.Task == 0 || r.Type == events.TaskCreated {
		l.enter(list, task, &r.Event)
	}
	if next.Time < l.Time() {
		l.setbacks = append(l.setbacks, r.Seq)
	}
	l.State.Apply(&r.Event)
	l.index.add(r.Seq, next)
	l.redactions.Add(r)
	l.Head = r.Head()
}

// CheckRedactions gives an *events.Damage for a replaced event that no redaction vouches for.
func (l *Ledger) CheckRedactions() error { return l.redactions.Err() }

// Time is when the last event was stored, by its writer's clock.
func (l *Ledger) Time() events.Time { return l.timeOf(l.Head.Seq) }

// seqAt returns the event stored most nearly before t, or at it, or zero. Between two setbacks,
// times are in order. Going by nearness passes over those of a clock that was wrong either way.
func (l *Ledger) seqAt(t events.Time) (nearest uint64) {
	first := uint64(1)
	for _, end := range append(slices.Clip(l.setbacks), l.Head.Seq+1) {
		n := sort.Search(int(end-first), func(i int) bool { return l.timeOf(first+uint64(i)) > t })
		if seq := first + uint64(n) - 1; n > 0 && (nearest == 0 || l.timeOf(seq) >= l.timeOf(nearest)) {
			nearest = seq
		}
		first = end
	}
	return nearest
}

// timeOf returns when an event was stored, or zero for seq 0.
func (l *Ledger) timeOf(seq uint64) events.Time {
	if seq == 0 {
		return 0
	}
	return l.index.at(seq).Time
}

// TaskSeqs lists the events about a task, from first to last inclusive.
func (l *Ledger) TaskSeqs(task *projections.Task, first, last uint64) []uint64 {
	var seqs []uint64
	for seq := task.LastSeq(); seq >= first; {
		if seq <= last {
			seqs = append(seqs, seq)
		}
		back := l.index.at(seq).Back
		if back == 0 {
			break
		}
		seq -= uint64(back)
	}
	slices.Reverse(seqs)
	return seqs
}

// firstSeq is the event that created a task.
func (l *Ledger) firstSeq(task *projections.Task) uint64 {
	seq := task.Version
	for l.index.at(seq).Back != 0 {
		seq -= uint64(l.index.at(seq).Back)
	}
	return seq
}

// ListSeqs yields the events of a list, or of all lists if it is nil, from
// first to last inclusive.
func (l *Ledger) ListSeqs(list *projections.List, first, last uint64) iter.Seq[uint64] {
	first, last = max(first, 1), min(last, l.Head.Seq)
	if list != nil {
		first, last = max(first, list.Since), min(last, list.Version)
	}
	return func(yield func(uint64) bool) {
		for seq := first; seq <= last; seq++ {
			if (list == nil || l.index.at(seq).List == uint32(list.Since)) && !yield(seq) {
				return
			}
		}
	}
}

// LastSeqs lists the last n of what ListSeqs yields.
func (l *Ledger) LastSeqs(list *projections.List, n int, first, last uint64) (seqs []uint64) {
	if list != nil {
		first, last = max(first, list.Since), min(last, list.Version)
	}
	for seq := last; seq >= max(first, 1) && len(seqs) < n; seq-- {
		if list == nil || l.index.at(seq).List == uint32(list.Since) {
			seqs = append(seqs, seq)
		}
	}
	slices.Reverse(seqs)
	return seqs
}

// record reads one event.
func (l *Ledger) record(ctx context.Context, seq uint64) (record events.Record, err error) {
	for record, err = range l.Log.Read(ctx, []uint64{seq}) {
		break
	}
	return record, err
}

// TaskAt rebuilds a task's own fields as of seq, from its events alone. It
// returns nil if the task did not exist yet.
func (l *Ledger) TaskAt(ctx context.Context, task *projections.Task, seq uint64) (*projections.Task, error) {
	var then *projections.Task
	for record, err := range l.Log.Read(ctx, l.TaskSeqs(task, 1, seq)) {
		if err != nil {
			return nil, err
		}
		then = then.After(&record.Event)
	}
	return then, nil
}

// Encode writes a snapshot of the ledger, without its events. The layout is a
// cache, not a stable format.
func (l *Ledger) Encode(enc *gob.Encoder) error {
	if err := enc.Encode(l.Head); err != nil {
		return err
	}
	if err := enc.Encode(l.setbacks); err != nil {
		return err
	}
	if err := enc.Encode(l.redactions); err != nil {
		return err
	}
	for i, page := range l.index {
		if err := enc.Encode(page[:min(indexPage, l.Head.Seq-uint64(i)*indexPage)]); err != nil {
			return err
		}
	}
	if err := l.library.encode(enc); err != nil {
		return err
	}
	return l.State.Encode(enc)
}

// Decode reads what Encode wrote. The caller vouches for the bytes.
func Decode(dec *gob.Decoder, log Log) (l *Ledger, err error) {
	l = &Ledger{Log: log}
	if err := dec.Decode(&l.Head); err != nil {
		return nil, err
	}
	if err := dec.Decode(&l.setbacks); err != nil {
		return nil, err
	}
	if err := dec.Decode(&l.redactions); err != nil {
		return nil, err
	}
	for uint64(len(l.index))*indexPage < l.Head.Seq {
		page := new([indexPage]entry)
		if err := dec.Decode(new(page[:0])); err != nil { // gob fills the room that it is given
			return nil, err
		}
		l.index = append(l.index, page)
	}
	if err := l.library.decode(dec); err != nil {
		return nil, err
	}
	l.State, err = projections.DecodeState(dec)
	return l, err
}
