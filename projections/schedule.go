package projections

import (
	"cmp"
	"iter"
	"math"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// Schedule makes a task at each tick. It is shared: never change one.
type Schedule struct {
	ID         events.ScheduleID `json:"id"`
	List       string            `json:"list"`
	Cron       string            `json:"cron"`
	Zone       string            `json:"zone"`
	Prompt     string            `json:"prompt"`
	Recurring  bool              `json:"recurring"`
	NextFireAt events.Time       `json:"nextFireAt"`
	ExpiresAt  events.Time       `json:"expiresAt,omitempty"`
	CreatedBy  string            `json:"createdBy"`
	LastTask   events.TaskID     `json:"lastTask,omitempty"`
	// BothDays is as in events.Scheduled. ReckonedAt is when NextFireAt was worked out.
	BothDays   bool        `json:"-"`
	ReckonedAt events.Time `json:"-"`
}

// Schedules holds a ledger's schedules that have not ended.
type Schedules struct {
	Last events.ScheduleID

	byID btree.Map[events.ScheduleID, *Schedule]
	// byTick is keyed by the second of the next tick, then by ID.
	byTick pairs
}

func (s Schedules) fork() Schedules {
	s.byID, s.byTick = forkMap(s.byID), s.byTick.fork()
	return s
}

// Get returns the schedule with that ID, or nil.
func (s *Schedules) Get(id events.ScheduleID) *Schedule {
	schedule, _ := s.byID.Get(id)
	return schedule
}

// All yields the schedules by ID.
func (s *Schedules) All() iter.Seq[*Schedule] {
	return func(yield func(*Schedule) bool) {
		s.byID.Scan(func(_ events.ScheduleID, schedule *Schedule) bool { return yield(schedule) })
	}
}

// Due yields the schedules whose next tick has come.
func (s *Schedules) Due(now events.Time) iter.Seq[*Schedule] {
	return func(yield func(*Schedule) bool) {
		for id := range s.byTick.between(0, pair(second(now)+1, 0)) {
			if schedule := s.Get(events.ScheduleID(id)); schedule.NextFireAt <= now && !yield(schedule) {
				return
			}
		}
	}
}

func second(t events.Time) uint32 { return uint32(min(max(t.Std().Unix(), 0), math.MaxUint32-1)) }

func tickKey(s *Schedule) uint64 { return pair(second(s.NextFireAt), events.TaskID(s.ID)) }

func (s *Schedules) put(schedule *Schedule) {
	s.remove(schedule.ID)
	s.Last = max(s.Last, schedule.ID)
	s.byID.Set(schedule.ID, schedule)
	s.byTick.put(tickKey(schedule), true)
}

func (s *Schedules) remove(id events.ScheduleID) {
	if old, ok := s.byID.Delete(id); ok {
		s.byTick.put(tickKey(old), false)
	}
}

// ScheduleOf is the schedule that a schedule.created event begins.
func ScheduleOf(e *events.Event, data *events.Scheduled) *Schedule {
	return &Schedule{
		ID: data.Schedule, List: e.List, Cron: data.Cron, Zone: data.Zone, Prompt: data.Prompt,
		Recurring: !data.Once, NextFireAt: data.Next, ExpiresAt: data.Expires, CreatedBy: e.Actor,
		BothDays: data.BothDays, ReckonedAt: e.StoredAt(),
	}
}

func (s *Schedules) apply(e *events.Event) {
	advance := func(id events.ScheduleID, next events.Time, task events.TaskID) {
		if current := s.Get(id); current != nil {
			schedule := *current
			schedule.NextFireAt, schedule.ReckonedAt = next, e.StoredAt()
			schedule.LastTask = cmp.Or(task, schedule.LastTask)
			s.put(&schedule)
		}
	}
	switch data := e.Data.(type) {
	case *events.Scheduled:
		s.put(ScheduleOf(e, data))
	case *events.Fired:
		advance(data.Schedule, data.Next, e.Task)
	case *events.Skipped:
		advance(data.Schedule, data.Next, data.Unfinished)
	case *events.Reckoned:
		advance(data.Schedule, data.Next, 0)
	case *events.Repaired:
		s.Last += events.ScheduleID(data.LostEvents) // each may have taken an ID
	case *events.Unscheduled:
		s.remove(data.Schedule)
	}
}
