package replay

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// narrator writes a story's summary, a sentence to a line.
type narrator struct {
	adviser
	strings.Builder
	seen Seen
	zone *time.Location
	day  string // the last one named
	// gap is what goes before the next sentence.
	gap string
}

func newNarrator(a adviser, zone Zone, seen Seen) *narrator {
	return &narrator{adviser: a, seen: seen, zone: time.FixedZone(cmp.Or(clip(zone.Name, 10), "UTC"), zone.Offset)}
}

func (n *narrator) say(format string, args ...any) { n.line("", format, args...) }

// detail says something that belongs to the sentence before.
func (n *narrator) detail(format string, args ...any) { n.line("  ", format, args...) }

func (n *narrator) line(indent, format string, args ...any) {
	n.WriteString(n.gap + indent + oneLine(fmt.Sprintf(format, args...)))
	n.gap = "\n"
}

func (n *narrator) paragraph() { n.gap = "\n\n" }

// clock gives a time of day, with its date only if that has changed.
func (n *narrator) clock(t events.Time) string {
	local := t.Std().In(n.zone)
	if day := local.Format(time.DateOnly); day != n.day {
		n.day = day
		return local.Format(time.DateTime + " MST")
	}
	return local.Format(time.TimeOnly)
}

func (n *narrator) tell(task *projections.Task, life *life) Remedy {
	n.say("%s %s.", title(task), n.standing(task))
	ends := n.waits(task)
	n.proof(task)
	next := n.step(task)
	if len(ends) > 0 && task.Status == projections.Pending && n.list.Pause(task, n.view.Now).Kind == "" {
		next = n.step(ends[0])
	}
	if rescue, needed := n.rescue(task); needed {
		next = rescue
	}
	if redo := n.redoOf(task); redo != nil {
		n.say("It was made again as %s, which %s.", redo.ID, n.standing(redo))
		next = n.remedy("Follow the work in "+redo.ID.String(), "why %s", redo.ID)
	}

	n.paragraph()
	n.origins(task, life)
	if len(life.attempts) > 0 && life.attempts[0].Number > 1 {
		n.paragraph()
		n.say(
			"Of its %d attempts, these are the last %d.",
			life.attempts[len(life.attempts)-1].Number,
			len(life.attempts),
		)
	}
	for i := range life.attempts {
		n.paragraph()
		n.attempt(task, &life.attempts[i])
	}
	n.paragraph()
	n.aftermath(life)

	n.paragraph()
	n.say("%s:", strings.TrimSuffix(next.Advice, "."))
	n.detail("%s", next.Command)
	return next
}

// step is next, but leaves alone a claim that has not stalled and whose lease shows it to be alive.
func (n *narrator) step(task *projections.Task) Remedy {
	if task.Status != projections.InProgress || task.Claim.Lease == 0 ||
		n.view.Now.Sub(task.UpdatedAt) >= DefaultStalledAfter {
		return n.next(task)
	}
	advice := someone(task.Owner) + " is working on " + task.ID.String() + ", so nothing is needed. See how far it is"
	if run := n.list.LastAttemptRun(task.ID); run != nil && run.Attempt == task.Token {
		return n.remedy(advice, "output %s", run.ID)
	}
	return n.remedy(advice, "get %s", task.ID)
}

func (n *narrator) origins(task *projections.Task, life *life) {
	if e := life.created; e != nil {
		switch {
		case task.RedoOf != 0:
			n.say("%s created it at %s, to redo %s.", e.Who(), n.clock(e.When()), task.RedoOf)
		case e.OccurredAt != 0:
			n.say("It was created at %s, and %s imported it.", n.clock(e.When()), e.Who())
		default:
			n.say("%s created it at %s.", e.Who(), n.clock(e.When()))
		}
	}
	if life.changeCount > len(life.changes) {
		n.say("Of its %d changes, these are the last %d.", life.changeCount, len(life.changes))
	}
	for _, e := range life.changes {
		n.event(e)
	}
	for _, e := range life.deletions {
		n.say(
			"At %s, %s deleted %s (event %d), so it no longer waits for that.",
			n.clock(e.When()),
			author(e),
			e.Task,
			e.Seq,
		)
	}
	if rest := life.lostBlockers[len(life.deletions):]; len(rest) > 0 {
		n.say("Nor does it wait for %s, also deleted.", commands.JoinIDs(rest, ", "))
	}
}

func (n *narrator) event(e *events.Event) {
	what := author(e) + " " + change(e)
	if deleted, ok := e.Data.(*events.Deleted); ok && deleted.Dropped {
		what = "it vanished from the agent's list, unfinished"
	}
	n.say("At %s, %s (event %d).", n.clock(e.When()), what, e.Seq)
}

// author is who did what an event records. The actor of an imported one only ran
// the import.
func author(e *events.Event) string {
	if e.OccurredAt != 0 {
		return "someone at its source"
	}
	return e.Who()
}

func change(e *events.Event) string {
	switch data := e.Data.(type) {
	case *events.Linked:
		return "made it wait for " + data.Blocker.String()
	case *events.Unlinked:
		return "freed it from waiting for " + data.Blocker.String()
	case *events.Updated:
		return describeUpdate(data, "it")
	case *events.Reopened:
		return "reopened it"
	case *events.Completed:
		return "completed it" + byForce(data.Forced)
	case *events.Deleted:
		return "deleted it" + byForce(data.Forced)
	}
	return Describe(e)
}

func (n *narrator) aftermath(life *life) {
	if life.run != nil {
		n.say("Outside any claim, %s", n.runStory(life.run))
	}
	if life.note != nil {
		n.say("%s", noteStory(life.note))
	}
	for _, e := range life.endings {
		n.event(e)
		n.result(e)
	}
}
