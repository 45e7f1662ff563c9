package replay

import (
	"fmt"
	"iter"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// overdue lists the incidents that only the clock shows. It goes by when events were
// stored, so that what has just been imported gets its hour too.
func (in *inquiry) overdue(after time.Duration) (leads []lead) {
	add := func(kind Kind, task *projections.Task, seq uint64) {
		if in.view.Now.Sub(in.view.timeOf(seq)) >= after {
			leads = append(leads, in.leadOf(kind, task.ID, seq))
		}
	}
	for task := range in.list.WithStatus(projections.InProgress) {
		if !in.awaitsAnswer(task) {
			add(Stalled, task, task.Version)
		}
	}
	for question := range in.questions() {
		if !question.Waiting() && len(in.heldUp(question)) > 0 {
			add(Unanswered, question, in.view.firstSeq(question))
		}
	}
	for name := range in.list.Assignees() {
		if in.view.Now.Sub(in.lastSeen(name)) < after {
			continue
		}
		for task := range in.list.ReadyFor(name, "") {
			if !task.Interrupted {
				add(Unclaimed, task, task.Version)
			}
		}
	}
	return leads
}

// questions yields those that wait for an answer.
func (in *inquiry) questions() iter.Seq[*projections.Task] {
	open := projections.Filter{Label: commands.QuestionLabel, Status: projections.Pending}
	return in.list.Select(open, 0, in.view.Now)
}

// heldUp lists the unfinished tasks that wait for this one directly.
func (in *inquiry) heldUp(task *projections.Task) (ids []events.TaskID) {
	for blocked := range in.list.Blocks(task.ID) {
		if blocked.Status.Open() {
			ids = append(ids, blocked.ID)
		}
	}
	if parent := in.list.Task(task.Parent); parent != nil && parent.Status.Open() {
		ids = append(ids, parent.ID)
	}
	return ids
}

// awaitsAnswer reports whether an open question explains a task's silence.
func (in *inquiry) awaitsAnswer(task *projections.Task) bool {
	for blocker := range in.list.BlockedBy(task.ID) {
		if blocker.Status == projections.Pending && commands.IsQuestion(blocker) {
			return true
		}
	}
	return false
}

// lastSeen is when a name last acted or called, or zero.
func (in *inquiry) lastSeen(name string) events.Time {
	return max(in.view.State.Agent(name).LastSeen, in.sightings()[name])
}

// sighted gives the time of each caller's last call. One that is connected is there now.
func sighted(clock projections.Clock) map[string]events.Time {
	times := map[string]events.Time{}
	if clock.Sightings == nil {
		return times
	}
	for _, seen := range clock.Sightings() {
		if seen.Connected {
			seen.Time = clock.Now
		}
		times[seen.Name] = max(times[seen.Name], seen.Time)
	}
	return times
}

func (in *inquiry) stalled(task *projections.Task) Incident {
	return Incident{
		Time: task.UpdatedAt,
		Summary: fmt.Sprintf("%s is in progress under %s, and has had no event for %s.%s",
			title(task), someone(task.Owner), phrase.Span(in.view.Now.Sub(task.UpdatedAt)),
			whereabouts(task.Claim.Origin)),
		Remedy: in.next(task),
	}
}

func (in *inquiry) question(task *projections.Task) Incident {
	summary := fmt.Sprintf("%s %s has waited %s for an answer",
		task.ID, quote(task.Subject), phrase.Span(in.view.Now.Sub(task.CreatedAt)))
	if blocked := in.heldUp(task); len(blocked) > 0 {
		summary += ", and holds up " + commands.JoinIDs(blocked, ", ")
	}
	incident := Incident{
		Time: task.CreatedAt, Summary: summary + "." + options(task),
		Remedy: in.answer(task),
	}
	if task.Waiting() {
		incident.Remedy = in.remedy("See what the question itself waits for", "why %s", task.ID)
	}
	return incident
}

func (in *inquiry) unclaimed(task *projections.Task) Incident {
	absence := "has never been seen"
	if seen := in.lastSeen(task.Owner); seen != 0 {
		absence = "was last seen " + phrase.Span(in.view.Now.Sub(seen)) + " ago"
	}
	return Incident{
		Time:    task.UpdatedAt,
		Summary: fmt.Sprintf("%s is ready, but assigned to %s, who %s.", title(task), task.Owner, absence),
		Remedy:  in.remedy("Give it back to the pool", "release %s --force", task.ID),
	}
}
