package replay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Sense checks that a history could have happened. A sound hash chain does not show that,
// since anyone can chain events anew in another order. The zero Sense is ready to use.
type Sense struct {
	fault *events.Damage
	// linked holds the tasks that have got a blocker in the command so far.
	linked []events.TaskID
}

// Apply is Ledger.Apply with the check.
func (s *Sense) Apply(l *Ledger, r *events.Record) {
	reason := objection(l.State, &r.Event)
	l.Apply(r)
	switch r.Data.(type) {
	case *events.Linked:
		s.linked = append(s.linked, r.Task)
	case *events.Repaired:
		// What was lost explains the events that no longer fit.
		s.fault = nil
	}
	if r.Last {
		for _, id := range s.linked {
			if list := l.State.List(r.List); reason == "" && list.Task(id) != nil && list.Cycle(id) != nil {
				reason = fmt.Sprintf("%s now waits for itself", id)
			}
		}
		s.linked = s.linked[:0]
	}
	if reason != "" && s.fault == nil {
		s.fault = &events.Damage{Seq: r.Seq, Reason: fmt.Sprintf("(%s) makes no sense there: %s", r.Type, reason)}
	}
}

// Err gives an *events.Damage for the first event that cannot follow those before it. Ask at the
// end of the history, since a repair is recorded after the events that it explains.
func (s *Sense) Err() error {
	if s.fault == nil {
		return nil
	}
	return s.fault
}

var live = []projections.Status{projections.Pending, projections.InProgress, projections.Completed}

// objection says why no writer could have appended e to state, or gives "". It leaves out the
// rules that an import may break, and those that have changed between versions.
func objection(state *projections.State, e *events.Event) string {
	list := state.List(e.List)
	task := list.Task(e.Task)
	if e.Time < state.Time {
		return "it is older than the event before it"
	}
	if created, ok := e.Data.(*events.Created); ok {
		return cmp.Or(
			issues(e.Task, list.LastTask),
			known(created.Parent, created.Parent == 0 || list.Task(created.Parent) != nil),
			inRange(created.Priority),
		)
	}
	if e.Task != 0 && task == nil {
		return known(e.Task, false)
	}
	switch data := e.Data.(type) {
	case *events.Updated:
		parent, priority := valueOf(data.Parent), valueOf(data.Priority)
		return cmp.Or(known(parent, parent == 0 || list.Task(parent) != nil), inRange(priority))
	case *events.Claimed:
		return needs(task, projections.Pending)
	case *events.Released, *events.Joined, *events.Submitted, *events.Saved:
		return needs(task, projections.InProgress)
	case *events.Completed:
		return needs(task, projections.Pending, projections.InProgress)
	case *events.Deleted:
		return needs(task, live...)
	case *events.Reopened:
		return needs(task, projections.Completed)
	case *events.Noted:
		// The result of a claim that has ended is kept even on a deleted task.
		if data.LostClaim == 0 && data.Refusal == nil {
			return needs(task, live...)
		}
	case *events.Linked:
		return cmp.Or(needs(task, live...), known(data.Blocker, list.Task(data.Blocker) != nil))
	case *events.Unlinked:
		return known(data.Blocker, list.Task(data.Blocker) != nil)
	}
	return objectionBesideTasks(state, list, e.Data)
}

func objectionBesideTasks(state *projections.State, list *projections.List, data events.Data) string {
	run := func(id events.RunID) string { return known(id, list.Run(id) != nil) }
	schedule := func(id events.ScheduleID) string { return known(id, state.Schedules.Get(id) != nil) }
	switch data := data.(type) {
	case *events.Started:
		return issues(data.Run, list.LastRun)
	case *events.Confirmed:
		return run(data.Run)
	case *events.StopRequested:
		return run(data.Run)
	case *events.Ended:
		return run(data.Run)
	case *events.Sent:
		return issues(data.Message, state.Mail.Last)
	case *events.Received:
		for _, id := range data.Messages {
			if state.Mail.Message(id) == nil {
				return known(id, false)
			}
		}
	case *events.Scheduled:
		return issues(data.Schedule, state.Schedules.Last)
	case *events.Fired:
		return schedule(data.Schedule)
	case *events.Skipped:
		return schedule(data.Schedule)
	case *events.Reckoned:
		return schedule(data.Schedule)
	case *events.Unscheduled:
		return schedule(data.Schedule)
	}
	return ""
}

func issues[ID ~uint32](id, last ID) string {
	if id <= last {
		return fmt.Sprintf("it issues %v after %v", id, last)
	}
	return ""
}

func known[ID ~uint32](id ID, exists bool) string {
	if !exists {
		return fmt.Sprintf("%v does not exist", id)
	}
	return ""
}

func inRange(priority int) string {
	if priority < 0 || priority > commands.LastPriority {
		return fmt.Sprintf("there is no priority %d", priority)
	}
	return ""
}

func needs(task *projections.Task, statuses ...projections.Status) string {
	switch {
	case task == nil:
		return "it names no task"
	case !slices.Contains(statuses, task.Status):
		return fmt.Sprintf("%s is %s", task.ID, task.Status)
	}
	return ""
}

func valueOf[T any](given *T) T { return *cmp.Or(given, new(T)) }
