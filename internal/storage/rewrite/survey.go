package rewrite

import (
	"maps"
	"slices"

	"github.com/taskledger/taskledger/events"
)

// survey finds out, from the events that survive, what did not.
type survey struct {
	loss  events.Repaired
	start events.Time // of the first survivor
	last  uint64      // the highest seq
	// lastLost is the highest seq that was lost.
	lastLost uint64
	lists    map[string]*listSurvey
	// orphans are the tasks that are mentioned but never created, in that order.
	orphans    []taskRef
	redactions events.Redactions
}

type listSurvey struct {
	issued events.Reserved
	tasks  map[events.TaskID]bool
}

type taskRef struct {
	list string
	id   events.TaskID
}

func (s *survey) list(name string) *listSurvey {
	if s.lists[name] == nil {
		s.lists[name] = &listSurvey{tasks: map[events.TaskID]bool{}}
	}
	return s.lists[name]
}

func (s *survey) add(record events.Record) error {
	s.loseUpTo(record.Seq - 1)
	s.last = record.Seq
	s.redactions.Add(&record)
	if s.start == 0 {
		s.start = record.Time
	}
	list := s.list(record.List)
	var other events.TaskID
	switch data := record.Data.(type) {
	case *events.Created:
		s.goneUpTo(record.List, max(record.Task, 1)-1)
		list.tasks[record.Task], list.issued.Task, other = true, max(list.issued.Task, record.Task), data.Parent
	case *events.Updated:
		if data.Parent != nil {
			other = *data.Parent
		}
	case *events.Linked:
		other = data.Blocker
	case *events.Reserved:
		list.issued = Highest(list.issued, *data)
	case *events.Started:
		list.issued.Run = max(list.issued.Run, data.Run)
	case *events.Ended:
		list.issued.Run = max(list.issued.Run, data.Run)
	}
	for _, id := range []events.TaskID{record.Task, other} {
		if id != 0 && !list.tasks[id] && s.lastLost > 0 {
			s.goneUpTo(record.List, id)
			list.tasks[id], s.orphans = true, append(s.orphans, taskRef{record.List, id})
		}
	}
	return nil
}

func (s *survey) end(source Source) {
	s.loseUpTo(source.Acknowledged.Seq)
	s.loss.Acknowledged = source.Acknowledged
	for _, name := range slices.Sorted(maps.Keys(source.Issued)) {
		s.goneUpTo(name, source.Issued[name].Task)
		s.list(name).issued = Highest(s.list(name).issued, source.Issued[name])
	}
	// Any lost event that Issued does not cover may have issued an ID.
	if unknown := min(s.lastLost-min(s.lastLost, source.Acknowledged.Seq), s.loss.LostEvents); unknown > 0 {
		for _, list := range s.lists {
			list.issued.Task += events.TaskID(unknown)
			list.issued.Run += events.RunID(unknown)
		}
	}
	s.loss.Lost = append([]events.Span{}, s.loss.Lost[:min(len(s.loss.Lost), events.MaxEvents)]...)
	s.loss.Gone = append([]events.TaskSpan{}, s.loss.Gone[:min(len(s.loss.Gone), events.MaxEvents)]...)
}

func (s *survey) loseUpTo(seq uint64) {
	if seq > s.last {
		s.loss.Lost = append(s.loss.Lost, events.Span{First: s.last + 1, Last: seq})
		s.loss.LostEvents += seq - s.last
		s.last, s.lastLost = seq, seq
	}
}

// goneUpTo notes that a list's IDs up to id were issued. They are issued in
// order, so those not seen by now were created by lost events, unless they are
// too many for that: an import may skip numbers.
func (s *survey) goneUpTo(name string, id events.TaskID) {
	list := s.list(name)
	if id > list.issued.Task && uint64(id-list.issued.Task) <= s.loss.LostEvents {
		s.loss.Gone = append(s.loss.Gone, events.TaskSpan{List: name, First: list.issued.Task + 1, Last: id})
	}
	list.issued.Task = max(list.issued.Task, id)
}

// Highest joins two records of the IDs that a list has issued.
func Highest(a, b events.Reserved) events.Reserved {
	return events.Reserved{Task: max(a.Task, b.Task), Run: max(a.Run, b.Run)}
}
