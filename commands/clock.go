package commands

import (
	"iter"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// ClockSlack is how far a clock may be set back before that counts as a correction. Less is the
// usual difference between two machines, and only makes a wait that much longer.
const ClockSlack = time.Minute

// AfterSetback yields the commands by which a writer mends what a clock that ran ahead has put too
// far off: backoffs, and the next ticks of recurring schedules. Any other time stays, since it
// may have been meant as a date.
func AfterSetback(state *projections.State, now events.Time) iter.Seq2[string, Command] {
	future := now.Add(ClockSlack)
	return func(yield func(string, Command) bool) {
		if state.Time <= future {
			return
		}
		for schedule := range state.Schedules.All() {
			if schedule.Recurring && schedule.ReckonedAt > future && !yield(schedule.List, reckon{schedule.ID}) {
				return
			}
		}
		for list := range state.Lists() {
			for task := range list.WithStatus(projections.Pending) {
				if task.BacksOff() && task.Attempts.FailedAt > future && !yield(list.Name, endBackoff{task.ID}) {
					return
				}
			}
		}
	}
}

// reckon works out a schedule's next tick anew.
type reckon struct{ Schedule events.ScheduleID }

// Decide implements Command.
func (c reckon) Decide(d *Draft) error {
	schedule := d.State().Schedules.Get(c.Schedule)
	if schedule == nil {
		return nil
	}
	timetable, err := d.timetable(schedule.Cron, schedule.Zone, schedule.BothDays)
	if err != nil {
		return err
	}
	if next := timetable.next(d.Now, d.Now); next != 0 {
		d.Emit(0, &events.Reckoned{Schedule: schedule.ID, Next: next})
	}
	return nil
}

type endBackoff struct{ Task events.TaskID }

// Decide implements Command.
func (c endBackoff) Decide(d *Draft) error {
	if task := d.List().Task(c.Task); task.Status == projections.Pending && task.BacksOff() {
		d.Emit(task.ID, &events.Updated{NotBefore: new(events.Time)})
	}
	return nil
}
