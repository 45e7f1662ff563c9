package events

import "fmt"

// The types of event about schedules. Their list is the one that gets the tasks.
var (
	ScheduleCreated  = define[Scheduled]("schedule.created")
	ScheduleFired    = define[Fired]("schedule.fired")
	ScheduleSkipped  = define[Skipped]("schedule.skipped")
	ScheduleReckoned = define[Reckoned]("schedule.reckoned")
	ScheduleEnded    = define[Unscheduled]("schedule.ended")
)

// ScheduleID numbers a ledger's schedules from 1. Zero means no schedule.
type ScheduleID uint32

// ParseScheduleID reads sched_003, SCHED_3, #3, 003 or 3.
func ParseScheduleID(text string) (ScheduleID, bool) {
	n, ok := parseID("sched_", text)
	return ScheduleID(n), ok
}

// String gives the form sched_003, or "" for no schedule.
func (id ScheduleID) String() string { return string(formatID("sched_", uint32(id))) }

// MarshalText implements encoding.TextMarshaler.
func (id ScheduleID) MarshalText() ([]byte, error) { return formatID("sched_", uint32(id)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ScheduleID) UnmarshalText(text []byte) error {
	return unmarshalID("sched_", text, (*uint32)(id))
}

// Scheduled begins a schedule. Each event records the next tick, so that replay
// depends on no time zone database.
type Scheduled struct {
	Schedule ScheduleID `json:"schedule"`
	Cron     string     `json:"cron"`
	Zone     string     `json:"zone"`
	Prompt   string     `json:"prompt"`
	Once     bool       `json:"once,omitempty"`
	Next     Time       `json:"next"`
	Expires  Time       `json:"expires,omitempty"`
	// BothDays says that a tick needs both day fields to match, although both are restricted.
	BothDays bool `json:"bothDays,omitempty"`
}

// Fired says that the tick due at Tick made the event's task.
type Fired struct {
	Schedule ScheduleID `json:"schedule"`
	Tick     Time       `json:"tick"`
	Next     Time       `json:"next,omitempty"`
}

// Skipped says that the tick due at Tick made nothing, because the task of an
// earlier one was unfinished.
type Skipped struct {
	Schedule   ScheduleID `json:"schedule"`
	Tick       Time       `json:"tick"`
	Next       Time       `json:"next,omitempty"`
	Unfinished TaskID     `json:"unfinished"`
}

// Reckoned gives a schedule a new next tick, since the clock that gave the last one ran ahead.
type Reckoned struct {
	Schedule ScheduleID `json:"schedule"`
	Next     Time       `json:"next"`
}

// Unscheduled ends a schedule.
type Unscheduled struct {
	Schedule ScheduleID `json:"schedule"`
	// Reason is deleted, expired or done.
	Reason string `json:"reason"`
}

func (*Scheduled) Type() Type   { return ScheduleCreated }
func (*Fired) Type() Type       { return ScheduleFired }
func (*Skipped) Type() Type     { return ScheduleSkipped }
func (*Reckoned) Type() Type    { return ScheduleReckoned }
func (*Unscheduled) Type() Type { return ScheduleEnded }

func (s *Scheduled) String() string {
	return fmt.Sprintf("scheduled %s for “%s” in %s: %.160s", s.Schedule, s.Cron, s.Zone, s.Prompt)
}

func (f *Fired) String() string {
	return fmt.Sprintf("fired %s for its tick of %s", f.Schedule, f.Tick)
}

func (s *Skipped) String() string {
	return fmt.Sprintf("skipped a tick of %s: %s is unfinished", s.Schedule, s.Unfinished)
}

func (r *Reckoned) String() string {
	return fmt.Sprintf("moved the next tick of %s to %s: the clock was set back", r.Schedule, r.Next)
}

func (u *Unscheduled) String() string { return fmt.Sprintf("ended %s: %s", u.Schedule, u.Reason) }
