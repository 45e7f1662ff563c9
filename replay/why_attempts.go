package replay

import (
	"cmp"
	"fmt"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

func (n *narrator) attempt(task *projections.Task, a *Attempt) {
	claimer := someone(a.Owner)
	if a.Owner == a.start.Actor {
		claimer = a.start.Who()
	}
	start := fmt.Sprintf(
		"Attempt %d: %s claimed it at %s%s",
		a.Number,
		claimer,
		n.clock(a.StartedAt),
		byForce(forced(a.start.Data)),
	)
	switch {
	case a.end == nil:
		n.say("%s, and has held it for %s.", start, phrase.Span(n.view.Now.Sub(a.StartedAt)))
	case a.end.Type == events.TaskCompleted && a.end.Command == a.start.Command && a.EndedAt == a.StartedAt:
		n.say("%s, and completed it in the same step (event %d).", start, a.end.Seq)
	default:
		n.say(
			"%s, and held it for %s, until %s (event %d).",
			start,
			phrase.Span(a.EndedAt.Sub(a.StartedAt)),
			ending(a),
			a.end.Seq,
		)
	}
	n.lease(a)
	// A landed task's worktree and branch are gone, for each of its attempts.
	if task.Work == nil || task.Work.LandedOn == "" {
		n.workplace(a.Origin)
	}
	n.changes(a)
	if a.runCount > len(a.Runs) {
		n.detail("Of its %d runs, these are the last %d.", a.runCount, len(a.Runs))
	}
	for i, run := range a.Runs {
		if i > 0 && a.failedAt(a.Runs[i-1]) {
			n.detail("To see whose fault that was, the target was then checked without this work:")
		}
		n.run(run)
		n.usage(run)
		if at := run.Origin; at != nil && a.Origin != nil && at.Worktree != a.Origin.Worktree && !n.isGone(at) {
			n.detail("That run was made in %s.", at.Worktree)
		}
	}
	if a.note != nil {
		n.detail("%s", noteStory(a.note))
	}
	if a.end != nil && a.end.Type == events.TaskCompleted {
		n.result(a.end)
	} else if a.submitted != nil {
		result := a.submitted.Data.(*events.Submitted).Result
		n.detail("At %s it was submitted%s", n.clock(a.submitted.When()), cmp.Or(excerpt(result), "."))
	}
	if a.late != nil {
		n.detail("At %s, too late, %s offered a result, which was kept as a note: %s",
			n.clock(a.late.When()), a.late.Actor, quote(a.late.Data.(*events.Noted).Text))
	}
}

// failedAt reports whether the attempt was failed for one of its worker's own runs. Any that the
// worker made after that one tested the target alone.
func (a *Attempt) failedAt(run *projections.Run) bool {
	if a.end == nil || run.Role == "" {
		return false
	}
	released, ok := a.end.Data.(*events.Released)
	return ok && released.Reason == events.ReasonFailed && released.Run == run.ID
}

func (n *narrator) usage(run *projections.Run) {
	switch usage := run.Usage; {
	case usage == nil:
	case usage.Resume == "":
		n.detail("It used %s.", usage)
	default:
		n.detail("It used %s. To resume its conversation: %s", usage, usage.Resume)
	}
}

func (n *narrator) result(e *events.Event) {
	if completed, ok := e.Data.(*events.Completed); ok && completed.Result != "" {
		n.detail("The result: %s", quote(completed.Result))
	}
}

// ending says how an attempt ended, as a clause that follows "until".
func ending(a *Attempt) string {
	e := a.end
	switch data := e.Data.(type) {
	case *events.Completed:
		if !data.Forced {
			return "it was completed"
		}
		return e.Who() + " completed it by force"
	case *events.Deleted:
		if data.Dropped {
			return "it vanished from the agent's list"
		}
		return e.Who() + " deleted it" + byForce(data.Forced)
	case *events.Released:
		text := cmp.Or(releaseCause(data.Reason), e.Who()+" released it") + byForce(data.Forced)
		if data.Exhausted {
			text += ", which used up its attempts"
		}
		return text
	}
	return ""
}

func (n *narrator) lease(a *Attempt) {
	if a.end != nil {
		if released, ok := a.end.Data.(*events.Released); ok && released.LastHeartbeat != 0 {
			n.detail("The last sign of life was at %s.", n.clock(released.LastHeartbeat))
		}
	} else if n.view.LeaseExpires != nil {
		if end := n.view.LeaseExpires(a.Claim); end != 0 {
			n.detail("The lease ends at %s, unless it is renewed.", n.clock(end))
		}
	}
}

func noteStory(e *events.Event) string {
	note := e.Data.(*events.Noted)
	return fmt.Sprintf("The last note, by %s: %s", cmp.Or(note.Author, e.Actor), quote(note.Text))
}
