package replay

import (
	"fmt"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// examine words the incident that a clue at e points to. It has no summary if
// the clue comes to nothing.
func (in *inquiry) examine(c clue, e *events.Event) Incident {
	task, other := in.list.Task(c.Task), in.list.Task(c.Other)
	// Only these can be without a task.
	switch data := e.Data.(type) {
	case *events.Repaired:
		return Incident{
			Summary: fmt.Sprintf(
				"A repair found %s lost to damage, which may have been in any list.",
				phrase.Count(int(data.LostEvents), "event"),
			),
			Remedy: in.remedy("See which, and compare with a backup", "history --all-lists --type repaired --json"),
		}
	case *events.Ended:
		return in.lostRun(task, in.list.Run(data.Run))
	case *events.StopRequested:
		return Incident{
			Summary: e.Actor + " " + Describe(e) + ".",
			Remedy:  in.remedy("See how far it got", "output %s", data.Run),
		}
	}
	if task == nil || other == nil && c.Other != 0 {
		return Incident{}
	}
	switch c.Kind {
	case Forced:
		return in.forced(task, e)
	case Abandoned:
		return in.abandoned(task, e)
	case Exhausted:
		return in.exhausted(task, e)
	case ClaimLost:
		return in.claimLost(task, e)
	case DeletedInProgress:
		return in.gone(task, "%s deleted %s while %s was working on it.", e.Actor, title(task), someone(task.Owner))
	case Dropped:
		return in.gone(task, "%s vanished from the agent's list before it was finished.", title(task))
	case BlockerDeleted:
		return in.blockerDeleted(task, other, e)
	case Reset:
		return in.reset(c, task, other)
	case OutOfOrder:
		return in.outOfOrder(task, other, e)
	}
	return Incident{}
}

func (in *inquiry) stalled(task *projections.Task) Incident {
	silence := phrase.Span(in.view.Now.Sub(task.UpdatedAt))
	if task.Interrupted {
		return Incident{
			Summary: fmt.Sprintf(
				"%s was interrupted and kept for %s, and has had no event for %s.",
				title(task),
				task.Owner,
				silence,
			),
			Remedy: in.remedy("Give it back to the pool", "release %s", task.ID),
		}
	}
	return Incident{
		Summary: fmt.Sprintf(
			"%s is in progress under %s, and has had no event for %s.",
			title(task),
			someone(task.Owner),
			silence,
		),
		Remedy: in.next(task),
	}
}

func (in *inquiry) abandoned(task *projections.Task, e *events.Event) Incident {
	released := e.Data.(*events.Released)
	summary := fmt.Sprintf("%s stopped renewing the lease on %s, and it expired", someone(released.Owner), title(task))
	if released.LastHeartbeat != 0 {
		summary += fmt.Sprintf(" %s after the last heartbeat", phrase.Span(e.When().Sub(released.LastHeartbeat)))
	}
	return in.unlessTakenUp(task, e, summary+".", in.next(task))
}

func (in *inquiry) exhausted(task *projections.Task, e *events.Event) Incident {
	summary := fmt.Sprintf(
		"%s has had all its attempts, the last by %s, and was put on hold.",
		title(task),
		someone(e.Data.(*events.Released).Owner),
	)
	incident := in.unlessTakenUp(task, e, summary, in.next(task))
	incident.Settled = incident.Settled || !task.Held
	return incident
}

func (in *inquiry) claimLost(task *projections.Task, e *events.Event) Incident {
	note := e.Data.(*events.Noted)
	return Incident{
		Summary: fmt.Sprintf("%s offered a result for %s after claim %d had ended. It was kept as a note: %s",
			e.Actor, title(task), note.LostClaim, quote(note.Text)),
		Settled: task.Status == projections.Completed,
		Remedy:  in.remedy("Read the result, and use it rather than do the work twice", "get %s", task.ID),
	}
}

func (in *inquiry) forced(task *projections.Task, e *events.Event) Incident {
	owner := "another agent"
	switch data := e.Data.(type) {
	case *events.Released:
		owner = data.Owner
	case *events.Completed, *events.Deleted:
		owner = task.Owner
	}
	return Incident{
		Summary: fmt.Sprintf("%s %s. %s belonged to %s.", e.Actor, Describe(e), title(task), owner),
		Settled: task.Status == projections.Completed && task.Token > e.Seq || in.redos[task.ID] != 0,
		Remedy:  in.remedy("See where the owner's work lies", "why %s", task.ID),
	}
}

func (in *inquiry) lostRun(task *projections.Task, run *projections.Run) Incident {
	if run == nil {
		return Incident{}
	}
	summary := fmt.Sprintf("%s, which %s started", runTitle(run), run.Agent)
	if task != nil {
		summary += " for " + title(task)
	}
	incident := Incident{
		Summary: summary + ", lost its supervisor. Nobody saw it end, and its processes may still be running.",
		Settled: task != nil && task.Status == projections.Completed,
		Remedy:  in.remedy("See how far it got", "output %s", run.ID),
	}
	if run.Status != events.Lost {
		incident.Summary, incident.Settled = fmt.Sprintf(
			"%s, was taken for lost. It was heard from again, and %s.",
			summary,
			run.Fate(),
		), true
	}
	return incident
}

// gone is an incident about a deleted task, which a redo settles.
func (in *inquiry) gone(task *projections.Task, format string, args ...any) Incident {
	incident := Incident{Summary: fmt.Sprintf(format, args...), Remedy: in.next(task)}
	if redo := in.list.Task(in.redos[task.ID]); redo != nil {
		incident.Summary += fmt.Sprintf(" It was made again as %s.", redo.ID)
		incident.Settled, incident.Remedy = true, in.lookInto(redo)
	}
	return incident
}

func (in *inquiry) blockerDeleted(task, blocker *projections.Task, e *events.Event) Incident {
	// A plan that is cleared away, task by task, releases no work.
	if task.Status == projections.Deleted && task.Token == 0 {
		return Incident{}
	}
	incident := Incident{
		Summary: fmt.Sprintf(
			"%s stopped waiting for %s because %s deleted that, unfinished.",
			title(task),
			title(blocker),
			e.Actor,
		),
		Remedy: in.remedy("If that work is still needed, make it again", "redo %s", blocker.ID),
	}
	redo := in.list.Task(in.redos[blocker.ID])
	switch {
	case redo == nil:
	case redo.Status.Open() && task.Status.Open() && !in.list.Linked(task.ID, redo.ID):
		incident.Remedy = in.remedy(
			"Make it wait for the redo of that task",
			"update %s --add-blocked-by %s",
			task.ID,
			redo.ID,
		)
	default:
		incident.Settled, incident.Remedy = true, in.lookInto(redo)
	}
	return incident
}

func (in *inquiry) reset(c clue, task, earlier *projections.Task) Incident {
	// After a restart, 2 and 3 come again as well as 1. That is one incident.
	if earlier.ID < in.restart {
		return Incident{}
	}
	in.restart = task.ID
	return Incident{
		Summary: fmt.Sprintf("The source's IDs started again: %s got the ID %s, which %s already had. The agent may "+
			"have lost its earlier tasks.",
			title(task), quote(task.ExternalID), title(earlier)),
		Remedy: in.remedy("See what was unfinished before that", "list --at %d", c.Seq-1),
	}
}

func (in *inquiry) outOfOrder(task, blocker *projections.Task, e *events.Event) Incident {
	if in.disorder[task.ID] {
		return Incident{}
	}
	in.disorder[task.ID] = true
	did := "started"
	if e.Type == events.TaskCompleted {
		did = "completed"
	}
	incident := Incident{
		Summary: fmt.Sprintf("%s was %s while it was still waiting for %s.", title(task), did, title(blocker)),
		Remedy:  in.remedy("If it cannot go on without that, take it back", "release %s --force", task.ID),
	}
	switch {
	case task.Status == projections.Completed && in.redos[task.ID] == 0:
		incident.Remedy = in.remedy("Check the work, and if it came too early, do it again", "redo %s", task.ID)
	case task.Status != projections.InProgress || !blocker.Status.Open():
		incident.Settled, incident.Remedy = true, in.lookInto(task)
	}
	return incident
}

// unlessTakenUp is an incident about an attempt that ended at e, which a later
// claim or the task's end settles.
func (in *inquiry) unlessTakenUp(task *projections.Task, e *events.Event, summary string, remedy Remedy) Incident {
	switch {
	case !task.Status.Open():
		summary += fmt.Sprintf(" The task has since been %s.", task.Status)
	case task.Token > e.Seq:
		summary += fmt.Sprintf(" It is now in progress under %s.", someone(task.Owner))
	default:
		return Incident{Summary: summary, Remedy: remedy}
	}
	return Incident{Summary: summary, Settled: true, Remedy: in.lookInto(task)}
}
