package commands

import (
	"cmp"
	"strings"
	"time"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// defaultScheduleLife keeps a forgotten schedule from running for ever.
const defaultScheduleLife = 30 * 24 * time.Hour

// scheduledLabel marks the tasks that a schedule makes.
const scheduledLabel = "scheduled"

// Schedule has a task made from a prompt at each tick.
type Schedule struct {
	// Cron is five cron fields, or "@every DURATION".
	Cron string `json:"cron"`
	// Zone is an IANA name. The Go client fills in its machine's, and the
	// ledger's default is UTC.
	Zone   string `json:"zone,omitempty"`
	Prompt string `json:"prompt"`
	Once   bool   `json:"once,omitempty"`
	// Expires ends a recurring schedule. Nil means after 30 days,
	// but not before its first tick; the zero When means never.
	Expires *When `json:"expires,omitempty"`
}

// Decide implements Command.
func (c Schedule) Decide(d *Draft) error {
	var check checker
	scheduled := &events.Scheduled{
		Schedule: d.State().Schedules.Last + 1, Zone: cmp.Or(c.Zone, "UTC"), Once: c.Once,
		Cron:   strings.Join(strings.Fields(check.line("cron line", c.Cron, events.MaxSubject)), " "),
		Prompt: check.required("prompt", check.text("prompt", c.Prompt)),
	}
	if check.err != nil {
		return check.err
	}
	scheduled.BothDays = needsBothDays(scheduled.Cron)
	timetable, err := d.timetable(scheduled.Cron, scheduled.Zone, scheduled.BothDays)
	if err != nil {
		return err
	}
	scheduled.Next = timetable.next(d.Now, d.Now)
	if scheduled.Next == 0 {
		return Invalid.Errorf("%q never comes: the month has no such day of month", scheduled.Cron).WithHint(cronHint)
	}
	if c.Expires != nil {
		scheduled.Expires = c.Expires.resolve(d.Now)
	} else if !c.Once {
		scheduled.Expires = max(d.Now.Add(defaultScheduleLife), scheduled.Next)
	}
	if scheduled.Expires != 0 && scheduled.Expires < scheduled.Next {
		return Invalid.Errorf(
			"the schedule expires at %s, before its first tick at %s", scheduled.Expires, scheduled.Next,
		).
			WithFacts(refusal.Facts{Kind: refusal.ExpiresTooSoon})
	}
	d.Emit(0, scheduled)
	return nil
}

// Reply gives the schedule.
func (Schedule) Reply(o Outcome) (projections.Schedule, error) {
	e := &o.Events[0].Event
	return *projections.ScheduleOf(e, e.Data.(*events.Scheduled)), nil
}

// Unschedule ends a schedule. The tasks that it made stay.
type Unschedule struct {
	ID projections.Ref `json:"id"`
}

// Unscheduled names a schedule that has ended.
type Unscheduled struct {
	ID events.ScheduleID `json:"id"`
}

// Decide implements Command.
func (c Unschedule) Decide(d *Draft) error {
	schedules := &d.State().Schedules
	id, ok := events.ParseScheduleID(string(c.ID))
	if !ok || id > schedules.Last {
		return NotFound.Errorf("there is no schedule %.80q", string(c.ID)).
			WithFacts(refusal.Facts{Kind: refusal.NoSchedule})
	}
	if schedule := schedules.Get(id); schedule != nil && schedule.List != d.Env.List {
		return NotFound.Errorf("%s is not in the list %s", id, d.Env.List).
			WithFacts(refusal.Facts{Kind: refusal.ScheduleElsewhere, List: schedule.List})
	} else if schedule != nil {
		d.Emit(0, &events.Unscheduled{Schedule: id, Reason: "deleted"})
	}
	return nil
}

// Reply gives the schedule's ID.
func (c Unschedule) Reply(Outcome) (Unscheduled, error) {
	id, _ := events.ParseScheduleID(string(c.ID))
	return Unscheduled{id}, nil
}

// tick acts on a schedule whose time has come. Only the writer gives this
// order. The task and the next tick are stored by one command, so no restart or
// failover can repeat or lose a tick; and however many were missed, it is one.
type tick struct{ Schedule events.ScheduleID }

// Decide implements Command.
func (c tick) Decide(d *Draft) error {
	schedule := d.State().Schedules.Get(c.Schedule)
	if schedule == nil || schedule.NextFireAt > d.Now {
		return nil
	}
	var next events.Time
	ending := "done"
	if schedule.Recurring {
		timetable, err := d.timetable(schedule.Cron, schedule.Zone, schedule.BothDays)
		if err != nil {
			return err
		}
		next = timetable.next(schedule.NextFireAt, d.Now)
		if schedule.ExpiresAt != 0 && next > schedule.ExpiresAt {
			next, ending = 0, "expired"
		}
	}
	if last := d.List().Task(schedule.LastTask); last != nil && last.Status.Open() {
		d.Emit(0, &events.Skipped{Schedule: schedule.ID, Tick: schedule.NextFireAt, Next: next, Unfinished: last.ID})
	} else {
		d.AllowSecrets = true // the prompt was masked when it was given, unless its author chose not to
		create := taskFrom(schedule.Prompt, scheduledLabel)
		create.Metadata = events.Metadata{"schedule": []byte(`"` + schedule.ID.String() + `"`)}
		if err := create.Decide(d); err != nil {
			return err
		}
		d.Emit(d.Events[0].Task, &events.Fired{Schedule: schedule.ID, Tick: schedule.NextFireAt, Next: next})
	}
	if next == 0 {
		d.Emit(0, &events.Unscheduled{Schedule: schedule.ID, Reason: ending})
	}
	return nil
}
