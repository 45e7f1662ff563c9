package replay

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/taskledger/taskledger/events"
)

// inquiry finds and words the incidents of one list.
type inquiry struct {
	adviser
	book      *book
	sightings func() map[string]events.Time
	// brief words the end of a claim for a report, without paths and remarks.
	brief bool
}

func (q Incidents) inquiries(v View) (all []*inquiry) {
	sightings := sync.OnceValue(func() map[string]events.Time { return sighted(v.Clock) })
	for list := range v.State.Lists() {
		if q.AllLists || list.Name == v.ListName {
			all = append(all, &inquiry{
				adviser: adviser{v, list.At(v.Now)}, book: v.library.read(list.Name), sightings: sightings,
			})
		}
	}
	return all
}

// A lead is an incident that can be ordered and counted. Only those that make it
// into an answer are worded.
type lead struct {
	in      *inquiry
	kind    Kind
	task    events.TaskID
	seq     uint64
	settled bool
	// clue is zero unless an event showed the incident, and found nil unless the caller did.
	clue  clue
	found *Incident
}

// leadOf is for an incident that is not in the book, which only a dismissal settles.
func (in *inquiry) leadOf(kind Kind, task events.TaskID, seq uint64) lead {
	_, dismissed := in.view.library.dismissed.Get(dismissalKey(seq, kind, task))
	return lead{in: in, kind: kind, task: task, seq: seq, settled: dismissed}
}

// byAge puts the clues of an event in their own order, and before its other incidents.
func byAge(a, b lead) int {
	return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.clue.ID-1, b.clue.ID-1))
}

// leads counts the list's incidents in a range, and gives at least the newest n. If
// only open ones are wanted, it gives that many of each kind.
func (in *inquiry) leads(q Incidents, n int, seqs seqRange) (leads []lead, total int) {
	add := func(clues []clue, count int) {
		for _, c := range clues {
			leads = append(leads, lead{
				in: in, kind: c.kind(), task: c.Task, seq: c.ID.seq(), settled: c.Settled, clue: c,
			})
		}
		total += count
	}
	if q.Open {
		for _, kind := range kinds {
			add(in.book.newestOpen(kind, n, seqs))
		}
	} else {
		add(in.book.newest(n, seqs))
	}

	others := in.overdue(cmp.Or(q.StalledAfter.Std(), DefaultStalledAfter))
	for i, found := range q.Found {
		if found.List == in.list.Name {
			l := in.leadOf(found.Kind, found.Task, found.Seq)
			l.found, l.settled = &q.Found[i], l.settled || found.Settled
			others = append(others, l)
		}
	}
	others = slices.DeleteFunc(others, func(l lead) bool { return !seqs.holds(l.seq) || q.Open && l.settled })
	return append(leads, others...), total + len(others)
}

// word turns leads into incidents, in the same order. It reads their events in one pass.
func word(ctx context.Context, v View, leads []lead) ([]Incident, error) {
	incidents := make([]Incident, len(leads))
	shownBy, earlier := map[uint64][]int{}, map[uint64]*events.Event{}
	for i, l := range leads {
		if l.clue.ID == 0 {
			incidents[i] = l.finish(l.withoutEvent())
			continue
		}
		shownBy[l.seq] = append(shownBy[l.seq], i)
		if l.clue.Earlier != 0 {
			earlier[uint64(l.clue.Earlier)] = nil
		}
	}
	seqs := slices.AppendSeq(slices.Collect(maps.Keys(shownBy)), maps.Keys(earlier))
	slices.Sort(seqs)
	for record, err := range v.Log.Read(ctx, slices.Compact(seqs)) {
		if err != nil {
			return nil, err
		}
		if _, wanted := earlier[record.Seq]; wanted {
			earlier[record.Seq] = new(record.Event)
		}
		for _, i := range shownBy[record.Seq] {
			l := leads[i]
			incident := l.in.examine(l.clue, &record.Event, earlier[uint64(l.clue.Earlier)])
			incident.Time = record.When()
			incidents[i] = l.finish(incident)
		}
	}
	return incidents, nil
}

// withoutEvent words an incident that the caller or the clock found.
func (l lead) withoutEvent() Incident {
	task := l.in.list.Task(l.task)
	switch {
	case l.found != nil:
		return *l.found
	case l.kind == Stalled:
		return l.in.stalled(task)
	case l.kind == Unclaimed:
		return l.in.unclaimed(task)
	}
	return l.in.question(task)
}

// finish adds what all kinds share.
func (l lead) finish(incident Incident) Incident {
	incident.Kind, incident.List, incident.Task, incident.Seq = l.kind, l.in.list.Name, l.task, l.seq
	incident.Summary, incident.Settled = oneLine(incident.Summary), l.settled
	if !l.settled {
		return incident
	}
	incident.DismissedBy, _ = l.in.view.library.dismissed.Get(dismissalKey(l.seq, l.kind, l.task))
	if task := l.in.list.Task(l.task); task != nil {
		incident.Remedy = l.in.lookInto(cmp.Or(l.in.redoOf(task), task))
	}
	return incident
}
