// Package rewrite makes a new log from an old one: without a secret, or sound where
// the old one is damaged.
//
// In a repair, every event that survives keeps its seq, since claims and messages refer to
// seqs. Those before the first loss keep their bytes too; the rest are chained
// anew. A stand-in takes the seq of each lost event.
package rewrite

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// Source is a damaged ledger, and what is known of it from outside its log.
type Source struct {
	// Read hands visit each event that can be read, in the order stored. It is
	// called several times.
	Read func(visit func(events.Record) error) error
	// Acknowledged is the last head that is known to have been stored, and Issued
	// the highest IDs of each list by then.
	Acknowledged events.Head
	Issued       map[string]events.Reserved

	// forged holds the seqs of replaced events that no redaction can have left.
	forged map[uint64]bool
}

// Env is who rewrites, and when.
type Env struct {
	Actor string
	User  string
	Now   events.Time
	NewID func() string
}

// event begins a command of one event.
func (env Env) event(list string, data events.Data) events.Event {
	return events.Event{Data: data, Envelope: events.Envelope{
		ID: env.NewID(), Command: env.NewID(), Last: true, List: list, Actor: env.Actor, User: env.User,
	}}
}

// Result is the new ledger, without its Log, and how it differs from the old.
type Result struct {
	Ledger   *replay.Ledger
	Loss     events.Repaired
	Salvaged uint64
	// Placeholders are the tasks, of those that are gone, that later events name.
	Placeholders int
}

// Rebuild hands the new log to write, an event at a time.
func Rebuild(source Source, env Env, write func(events.Record) error) (Result, error) {
	found, err := source.survey()
	if err != nil {
		return Result{}, err
	}
	// Unless the event that vouched for it may be among the lost, a replaced event is an altered one.
	source.forged = map[uint64]bool{}
	for _, replaced := range found.redactions.Unvouched() {
		if replaced.Seq > found.lastLost {
			source.forged[replaced.Seq] = true
		}
	}
	if len(source.forged) > 0 {
		if found, err = source.survey(); err != nil {
			return Result{}, err
		}
	}

	b := builder{env: env, write: write, ledger: replay.Empty(), list: found.home(), orphans: found.orphans}
	b.start = cmp.Or(found.start, env.Now)
	if err := source.survivors(b.keep); err != nil {
		return Result{}, err
	}
	if err := b.fillTo(found.last); err != nil {
		return Result{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(found.lists)) {
		issued, list := found.lists[name].issued, b.ledger.State.List(name)
		if issued.Task > list.LastTask || issued.Run > list.LastRun {
			if err := b.add(name, 0, env.Now, &issued); err != nil {
				return Result{}, err
			}
		}
	}
	for replaced := range slices.Chunk(b.redactions.Unvouched(), perVoucher) {
		voucher := &events.Redacted{
			Reason: "a repair found these replaced, and the record of that lost", Replaced: replaced,
		}
		if err := b.add(b.list, 0, env.Now, voucher); err != nil {
			return Result{}, err
		}
	}
	err = b.add(b.list, 0, env.Now, &found.loss)
	return Result{b.ledger, found.loss, found.last - found.loss.LostEvents, len(found.orphans) - len(b.orphans)}, err
}

func (s Source) survey() (*survey, error) {
	found := &survey{lists: map[string]*listSurvey{}}
	err := s.survivors(found.add)
	found.end(s)
	return found, err
}

func (s Source) survivors(keep func(events.Record) error) error {
	f := filter{keep: func(record events.Record) error {
		if s.forged[record.Seq] {
			return nil
		}
		return keep(record)
	}}
	if err := s.Read(f.add); err != nil {
		return err
	}
	return f.end(s.Acknowledged.Seq)
}

type builder struct {
	env    Env
	write  func(events.Record) error
	ledger *replay.Ledger
	// list is where the stand-ins go, and start the time of those that come first.
	list       string
	start      events.Time
	orphans    []taskRef
	redactions events.Redactions
}

func (b *builder) keep(record events.Record) (err error) {
	if err := b.fillTo(record.Seq - 1); err != nil {
		return err
	}
	if record.Prev != b.ledger.Head.Hash {
		record, err = events.Seal(record.Event, b.ledger.Head)
		if err != nil {
			return err
		}
	}
	b.redactions.Add(&record)
	b.ledger.Apply(&record)
	return b.write(record)
}

// fillTo puts stand-ins at the seqs up to last. Each orphan's creation was one
// of the lost events before its first mention, so taking them in that order
// puts every placeholder in place in time.
func (b *builder) fillTo(last uint64) (err error) {
	for err == nil && b.ledger.Head.Seq < last {
		at := cmp.Or(b.ledger.Time(), b.start)
		if len(b.orphans) == 0 {
			err = b.add(b.list, 0, at, new(events.Missing))
			continue
		}
		orphan := b.orphans[0]
		b.orphans = b.orphans[1:]
		err = b.add(orphan.list, orphan.id, at, commands.Placeholder())
	}
	return err
}

// add appends a command of one event.
func (b *builder) add(list string, task events.TaskID, at events.Time, data events.Data) error {
	e := b.env.event(list, data)
	e.Task = task
	e.Stamp(at, b.ledger.State.Time)
	record, err := events.Seal(e, b.ledger.Head)
	if err != nil {
		return err
	}
	b.ledger.Apply(&record)
	return b.write(record)
}

// home is the list in which people will look for news of the repair.
func (s *survey) home() string {
	if _, ok := s.lists[api.DefaultList]; ok || len(s.lists) == 0 {
		return api.DefaultList
	}
	return slices.Min(slices.Collect(maps.Keys(s.lists)))
}
