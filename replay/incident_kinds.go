package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// examine words a clue, given its event and its Earlier one, if it has one.
func (in *inquiry) examine(c clue, e, earlier *events.Event) Incident {
	task, other := in.list.Task(c.Task), in.list.Task(c.Other)
	// Only these can be without a task.
	switch data := e.Data.(type) {
	case *events.Repaired:
		return Incident{
			Summary: fmt.Sprintf("A repair found %s lost to damage, which may have been in any list.",
				phrase.Count(int(data.LostEvents), "event")),
			Remedy: in.remedy("See which, and compare with a backup", "history --all-lists --type repaired --json"),
		}
	case *events.Ended:
		return in.lostRun(c, task, in.list.Run(data.Run))
	case *events.StopRequested:
		return Incident{
			Summary: e.Actor + " " + Describe(e) + ".",
			Remedy:  in.remedy("See how far it got", "output %s", data.Run),
		}
	}
	switch c.kind() {
	case Forced:
		return in.forced(task, e)
	case Abandoned, Exhausted, Failed, Interrupted:
		return in.unfinished(c, task, e)
	case ClaimLost:
		return in.claimLost(task, e)
	case DeletedInProgress:
		return in.gone(task, "%s deleted %s while %s was working on it.", e.Actor, title(task), someone(task.Owner))
	case Dropped:
		return in.gone(task, "%s vanished from the agent's list before it was finished.", title(task))
	case BlockerDeleted:
		return in.blockerDeleted(c, task, other, e)
	case BlockerRemoved:
		return in.blockerRemoved(task, other, e, earlier)
	case Duplicate:
		return in.duplicate(task, other, e)
	case Overwritten:
		return in.overwritten(c, task, e, earlier)
	case ProofChanged:
		return in.proofChanged(c, task, e, earlier)
	case Reset:
		return in.reset(task, other, e)
	}
	return in.outOfOrder(task, other, e)
}

// unfinished words the end of a claim that left its task undone.
func (in *inquiry) unfinished(c clue, task *projections.Task, e *events.Event) Incident {
	released, ok := e.Data.(*events.Released)
	if !ok {
		return Incident{
			Summary: title(task) + " was put on hold, because its attempts kept giving it back.",
			Remedy: in.remedy("Read its notes, mend what they name, then lift the hold",
				"update %s --unhold", task.ID),
		}
	}
	incident := Incident{Summary: endOfClaim(c.kind(), task, released, e.When()), Remedy: in.next(task)}
	run := in.list.Run(c.Run)
	incident.Summary += in.cause(released, run)
	if run != nil && run.OutputFile != "" && !in.brief {
		incident.Summary += fmt.Sprintf(" The output of %s is in %s.", run.ID, run.OutputFile)
	}
	switch {
	case !task.Status.Open():
		incident.Summary += fmt.Sprintf(" The task has since been %s.", task.Status)
	case task.Status == projections.InProgress:
		incident.Summary += fmt.Sprintf(" It is now in progress under %s.", someone(task.Owner))
		incident.Remedy = in.remedy("See how the new attempt stands", "why %s", task.ID)
	case c.Settled:
	case task.HasSavedWork():
		incident.Summary += fmt.Sprintf(" Its work is saved on the branch %s.", task.Work.Branch)
	case in.brief:
	case task.Interrupted:
		incident.Summary += whereabouts(task.LeftAt)
	case run != nil:
		incident.Summary += whereabouts(run.Origin)
	}
	return incident
}

// cause ends the sentence that endOfClaim begins.
func (in *inquiry) cause(released *events.Released, run *projections.Run) string {
	why := clip(released.Why, 300)
	if in.brief {
		why, _, _ = strings.Cut(why, ". ")
	}
	switch {
	case why != "" && released.Reason == events.ReasonExpired:
		return ". Its worker died or was cut off."
	case why != "":
		return ": " + strings.TrimSuffix(why, ".") + "."
	case run != nil:
		return fmt.Sprintf(". Its last run, %s, %s.", runTitle(run), run.Fate())
	}
	return "."
}

func endOfClaim(kind Kind, task *projections.Task, released *events.Released, when events.Time) string {
	owner := someone(released.Owner)
	switch {
	case kind == Exhausted && released.Reason == events.ReasonExpired:
		return fmt.Sprintf("%s was put on hold after its last attempt, when the lease of %s expired",
			title(task), owner)
	case kind == Exhausted:
		return fmt.Sprintf("%s was put on hold after its last attempt, by %s", title(task), owner)
	case kind == Interrupted:
		return fmt.Sprintf("The connection of %s ended while %s was in progress", owner, title(task))
	case kind == Failed:
		return fmt.Sprintf("An attempt by %s at %s failed", owner, title(task))
	case released.LastHeartbeat != 0:
		return fmt.Sprintf("%s stopped renewing the lease on %s, and it expired %s after the last heartbeat",
			owner, title(task), phrase.Span(when.Sub(released.LastHeartbeat)))
	}
	return fmt.Sprintf("%s stopped renewing the lease on %s, and it expired", owner, title(task))
}

// whereabouts is a sentence to add to a summary, or nothing if the place is unknown.
func whereabouts(origin *events.Origin) string {
	switch {
	case origin == nil || origin.Worktree == "":
		return ""
	case origin.Host == "":
		return fmt.Sprintf(" The work was done in %s.", origin.Worktree)
	}
	return fmt.Sprintf(" The work was done in %s on %s.", origin.Worktree, origin.Host)
}

// options is a sentence to add to a question, or nothing if it suggests no answers.
func options(question *projections.Task) string {
	var suggested []string
	if json.Unmarshal(question.Metadata()["options"], &suggested) != nil || len(suggested) == 0 {
		return ""
	}
	return " Options: " + clip(strings.Join(suggested, "; "), 200) + "."
}

func (in *inquiry) claimLost(task *projections.Task, e *events.Event) Incident {
	note := e.Data.(*events.Noted)
	return Incident{
		Summary: fmt.Sprintf("%s offered a result for %s after claim %d had ended. It was kept as a note: %s",
			e.Actor, title(task), note.LostClaim, quote(note.Text)),
		Remedy: in.remedy("Read the result, and use it rather than do the work twice", "get %s", task.ID),
	}
}

func (in *inquiry) forced(task *projections.Task, e *events.Event) Incident {
	owner := "another agent"
	switch data := e.Data.(type) {
	case *events.Unlinked:
		return in.passedApproval(e, data.Blocker)
	case *events.Updated:
		if data.Owner == nil {
			return in.passedApproval(e, task.ID)
		}
	case *events.Released:
		owner = data.Owner
	case *events.Completed, *events.Deleted:
		owner = task.Owner
	}
	return Incident{
		Summary: fmt.Sprintf("%s %s. %s belonged to %s.", e.Actor, Describe(e), title(task), owner),
		Remedy:  in.remedy("See where the owner's work lies", "why %s", task.ID),
	}
}

func (in *inquiry) passedApproval(e *events.Event, approval events.TaskID) Incident {
	return Incident{
		Summary: fmt.Sprintf("%s %s. That overrode %s, which asked for approval.", e.Actor, Describe(e), approval),
		Remedy:  in.remedy("See what was to be approved", "get %s", approval),
	}
}

func (in *inquiry) lostRun(c clue, task *projections.Task, run *projections.Run) Incident {
	summary := fmt.Sprintf("%s, which %s started", runTitle(run), run.Agent)
	if task != nil {
		summary += " for " + title(task)
	}
	if run.Status == events.Lost {
		summary += ", lost its supervisor. Nobody saw it end, and its processes may still be running."
	} else {
		summary += fmt.Sprintf(", was taken for lost. It was heard from again, and %s.", run.Fate())
	}
	if c.Settled {
		return Incident{Summary: summary, Remedy: in.remedy("See how far it got", "output %s", run.ID)}
	}
	advice := fmt.Sprintf("See how far it got with `output %s`, end what it left running, and then dismiss this",
		run.ID)
	if task != nil && task.Status.Open() {
		summary += " Completing the task settles this."
	}
	return Incident{Summary: summary, Remedy: in.remedy(advice, "incidents --dismiss %d", c.ID.seq())}
}

// gone is an incident about a deleted task, which a redo settles.
func (in *inquiry) gone(task *projections.Task, format string, args ...any) Incident {
	incident := Incident{Summary: fmt.Sprintf(format, args...), Remedy: in.next(task)}
	if redo := in.redoOf(task); redo != nil {
		incident.Summary += fmt.Sprintf(" It was made again as %s.", redo.ID)
	}
	return incident
}

func (in *inquiry) blockerDeleted(c clue, task, blocker *projections.Task, e *events.Event) Incident {
	incident := Incident{
		Summary: fmt.Sprintf("%s stopped waiting for %s because %s deleted that, unfinished.",
			title(task), title(blocker), e.Actor),
		Remedy: in.remedy("If that work is still needed, make it again", "redo %s", blocker.ID),
	}
	if c.Instead != 0 {
		incident.Remedy = in.remedy("Make it wait for the task that took that one's place",
			"update %s --add-blocked-by %s", task.ID, c.Instead)
	}
	return incident
}

func (in *inquiry) blockerRemoved(task, blocker *projections.Task, e, removed *events.Event) Incident {
	incident := Incident{
		Summary: fmt.Sprintf("%s freed %s from waiting for %s in event %d, and then %s it with that unfinished.",
			e.Actor, title(task), title(blocker), removed.Seq, startedOrCompleted(e)),
		Remedy: in.remedy("Make it wait again", "update %s --add-blocked-by %s", task.ID, blocker.ID),
	}
	switch task.Status {
	case projections.Completed:
		incident.Remedy = in.redoIfEarly(task)
	case projections.InProgress:
		incident.Summary += whereabouts(task.Claim.Origin)
	}
	return incident
}

func startedOrCompleted(e *events.Event) string {
	if e.Type == events.TaskCompleted {
		return "completed"
	}
	return "started"
}

func (in *inquiry) redoIfEarly(task *projections.Task) Remedy {
	return in.remedy("Check the work, and if it came too early, do it again", "redo %s", task.ID)
}

func (in *inquiry) duplicate(task, older *projections.Task, e *events.Event) Incident {
	incident := Incident{
		Summary: fmt.Sprintf("%s made %s %s while %s, which another agent or connection made with that subject, "+
			"was unfinished. Now %s is %s, and %s is %s.",
			e.Actor, task.ID, quote(e.Data.(*events.Created).Subject), older.ID,
			task.ID, statusInWords(task), older.ID, statusInWords(older)),
		Remedy: in.remedy("Both have been worked on. Compare them, keep the better work, and then dismiss this",
			"incidents --dismiss %d", e.Seq),
	}
	// The newer one goes, unless that would lose something.
	for _, spare := range []*projections.Task{older, task} {
		if spare.Status == projections.Pending && spare.Attempts.Ended == 0 && spare.OpenChildren == 0 {
			incident.Remedy = in.remedy("If they are the same work, delete the one that nobody has started",
				"delete %s", spare.ID)
		}
	}
	return incident
}

func statusInWords(task *projections.Task) string {
	return strings.ReplaceAll(task.Status.String(), "_", " ")
}

// written gives the texts that a task's creation or edit set.
func written(e *events.Event) (subject, description, proof string) {
	switch data := e.Data.(type) {
	case *events.Created:
		return data.Subject, data.Description, data.Requires
	case *events.Updated:
		none := new("")
		return *cmp.Or(data.Subject, none), *cmp.Or(data.Description, none), *cmp.Or(data.Requires, none)
	}
	return "", "", ""
}

func (in *inquiry) overwritten(c clue, task *projections.Task, e, earlier *events.Event) Incident {
	subject, lost, _ := written(earlier)
	name := "description"
	if c.Subject {
		name, lost = "subject", subject
	}
	return Incident{
		Summary: fmt.Sprintf("%s replaced the %s of %s that %s wrote in event %d: %s",
			e.Actor, name, title(task), earlier.Actor, earlier.Seq, quote(lost)),
		Remedy: in.remedy("Read the earlier text, and put back what is still needed",
			"get %s --at %d", task.ID, e.Seq-1),
	}
}

func (in *inquiry) proofChanged(c clue, task *projections.Task, e, earlier *events.Event) Incident {
	_, _, was := written(earlier)
	_, _, now := written(e)
	first := was
	if ed, ok := in.book.edits.Get(task.ID); ok {
		first = ed.FirstProof
	}
	incident := Incident{
		Summary: fmt.Sprintf("%s changed the proof that %s requires from `%s` to `%s`.",
			e.Actor, title(task), was, now),
		Remedy: in.remedy("Require the first one again", "update %s --requires %s", task.ID, shellquote.Join(first)),
	}
	if now == "" {
		incident.Summary = fmt.Sprintf("%s cleared the proof that %s required, `%s`.", e.Actor, title(task), was)
	}
	if !task.Status.Open() && !c.Settled {
		incident.Summary += fmt.Sprintf(" The task was then %s.", task.Status)
		incident.Remedy = in.remedy("Do it again under the earlier proof", "redo %s --at %d", task.ID, e.Seq-1)
	}
	return incident
}

func (in *inquiry) reset(task, earlier *projections.Task, e *events.Event) Incident {
	return Incident{
		Summary: fmt.Sprintf("The source's IDs started again: %s got the ID %s, which %s already had. The agent may "+
			"have lost its earlier tasks.",
			title(task), quote(task.ExternalID), title(earlier)),
		Remedy: in.remedy("See what was unfinished before that", "list --at %d", e.Seq-1),
	}
}

func (in *inquiry) outOfOrder(task, blocker *projections.Task, e *events.Event) Incident {
	incident := Incident{
		Summary: fmt.Sprintf("%s was %s while it was still waiting for %s.",
			title(task), startedOrCompleted(e), title(blocker)),
		Remedy: in.remedy("If it cannot go on without that, take it back", "release %s --force", task.ID),
	}
	if task.Status == projections.Completed {
		incident.Remedy = in.redoIfEarly(task)
	}
	return incident
}
