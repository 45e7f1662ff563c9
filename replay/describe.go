package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/field"
	"github.com/taskledger/taskledger/internal/phrase"
)

// Describe says what an event's actor did, as a phrase that follows the name:
// "claimed task_003". It cuts users' text short, but leaves any control
// characters in it.
func Describe(e *events.Event) string {
	switch data := e.Data.(type) {
	case *events.Created:
		if data.RedoOf != 0 {
			return fmt.Sprintf("created %s to redo %s: %s", e.Task, data.RedoOf, data.Subject)
		}
		return fmt.Sprintf("created %s: %s", e.Task, data.Subject)
	case *events.Updated:
		return describeUpdate(data, e.Task.String())
	case *events.Claimed:
		return "claimed " + e.Task.String() + describeClaim(e, data)
	case *events.Released:
		return describeRelease(e, data)
	case *events.Completed:
		return "completed " + e.Task.String() + byForce(data.Forced) + describeLanding(data.Work) + excerpt(data.Result)
	case *events.Joined:
		return "joined the work on " + e.Task.String() + ", as a model"
	case *events.Submitted:
		return "submitted " + e.Task.String() + excerpt(data.Result)
	case *events.Saved:
		return fmt.Sprintf("saved the work of %s: %s", e.Task, DescribeWork(&data.Work))
	case *events.Checkpointed:
		return fmt.Sprintf("made a checkpoint of %s: %s", e.Task, describeCheckpoint(data))
	case *events.Deleted:
		if data.Dropped {
			return fmt.Sprintf("dropped %s from its list, unfinished", e.Task)
		}
		return "deleted " + e.Task.String() + byForce(data.Forced)
	case *events.Noted:
		if data.LostClaim != 0 {
			return fmt.Sprintf(
				"offered a result for %s after claim %d had ended%s",
				e.Task,
				data.LostClaim,
				excerpt(data.Text),
			)
		}
		if data.Refusal != nil {
			return fmt.Sprintf(
				"offered a result for %s, refused as %s%s",
				e.Task,
				data.Refusal.Code,
				excerpt(data.Text),
			)
		}
		return "noted on " + e.Task.String() + excerpt(data.Text)
	case *events.Linked:
		return fmt.Sprintf("made %s wait for %s", e.Task, data.Blocker)
	case *events.Unlinked:
		return fmt.Sprintf("freed %s from waiting for %s", e.Task, data.Blocker)
	case *events.Reopened:
		return fmt.Sprintf("reopened %s, as its source did", e.Task)
	case *events.Reserved:
		return "reserved the IDs up to " + strings.Join(
			strings.Fields(data.Task.String()+" "+data.Run.String()),
			" and ",
		)
	case *events.Started:
		return fmt.Sprintf(
			"started %s%s%s%s",
			data.Run,
			asRole(data.Role)+forTask(e),
			onBranch(data.Origin),
			excerpt(shellquote.Join(data.Command...)),
		)
	case *events.StopRequested:
		return fmt.Sprintf("asked %s to stop%s", data.Run, byForce(data.Forced))
	case *events.Ended:
		if data.Status == events.Exited && data.ExitCode != nil {
			return fmt.Sprintf("saw %s%s exit with code %d", data.Run, forTask(e), *data.ExitCode)
		}
		return fmt.Sprintf("recorded %s%s as %s", data.Run, forTask(e), data.Status)
	case fmt.Stringer:
		return data.String()
	}
	return string(e.Type)
}

func describeClaim(e *events.Event, claim *events.Claimed) (text string) {
	if claim.Owner != e.Actor && claim.Owner != "" {
		text += " for " + claim.Owner
	}
	if claim.Job > 0 {
		text += fmt.Sprint(" as job ", claim.Job)
	}
	text += onBranch(claim.Origin)
	if claim.Lease > 0 {
		text += " with a lease of " + claim.Lease.String()
	}
	return text + byForce(claim.Forced)
}

// DescribeWork sums up a task's work: "3 files (+10 −2) in 1a2b3c4, landed on main".
func DescribeWork(work *events.Work) string {
	if work.Commit == work.Base {
		return "nothing"
	}
	text := describeCommit(work)
	if work.LandedOn != "" {
		return text + ", landed on " + work.LandedOn
	}
	return text + ", on the branch " + work.Branch
}

// DescribeChange gives the size of some work: "3 files (+10 −2)".
func DescribeChange(work *events.Work) string {
	return fmt.Sprintf("%s (+%d −%d)", phrase.Count(work.Files, "file"), work.Insertions, work.Deletions)
}

func describeCommit(work *events.Work) string {
	return fmt.Sprintf("%s in %.7s", DescribeChange(work), work.Commit)
}

func describeCheckpoint(c *events.Checkpointed) string {
	if !c.HoldsChange() {
		return fmt.Sprintf("the files that its claim began with, in %.7s", c.Work.Commit)
	}
	return describeCommit(&c.Work)
}

func describeLanding(work *events.Work) string {
	if work == nil || work.LandedOn == "" {
		return ""
	}
	return ", landed on " + work.LandedOn
}

func asRole(role events.Role) string {
	if role == "" {
		return ""
	}
	return " (" + string(role) + ")"
}

func onBranch(origin *events.Origin) string {
	if origin == nil || origin.Branch == "" {
		return ""
	}
	return " on branch " + origin.Branch
}

func describeRelease(e *events.Event, release *events.Released) string {
	text := "released " + e.Task.String()
	if release.Owner != e.Actor && release.Owner != "" {
		text += " from " + release.Owner
	}
	if cause := releaseCause(release.Reason); cause != "" {
		text += ": " + cause
	}
	if release.Exhausted {
		text += ", and it is held after its last attempt"
	}
	return text + byForce(release.Forced)
}

// releaseCause is empty for a release that its actor simply chose.
func releaseCause(reason events.Reason) string {
	switch reason {
	case events.ReasonExpired:
		return "the lease expired"
	case events.ReasonDisconnected:
		return "the connection closed"
	case events.ReasonFailed:
		return "the attempt failed"
	case events.ReasonOutage:
		return "the attempt met an outage"
	}
	return ""
}

// describeUpdate names the task, which may be called "it", only once.
func describeUpdate(u *events.Updated, task string) string {
	var did []string
	add := func(changed bool, format string, args ...any) {
		if changed {
			did, task = append(did, fmt.Sprintf(format, append([]any{task}, args...)...)), "it"
		}
	}
	// set takes a field's new value as text, which is empty if it was cleared.
	set := func(name, value string) {
		whose := "the " + name + " of " + task
		if task == "it" {
			whose = "its " + name
		}
		task = "it"
		if value == "" {
			did = append(did, "cleared "+whose)
		} else {
			did = append(did, "set "+whose+" to "+value)
		}
	}
	setText := func(name string, value *string) {
		if value != nil && *value == "" {
			set(name, "")
		} else if value != nil {
			set(name, "“"+clip(*value, 80)+"”")
		}
	}
	setText("subject", u.Subject)
	setText("description", u.Description)
	for i, text := range field.OfUpdated(u) {
		setText(field.Texts[i].Name, *text)
	}
	setText("owner", u.Owner)
	setText("proof", u.Requires)
	if u.Priority != nil {
		set("priority", fmt.Sprint(*u.Priority))
	}
	if u.Parent != nil {
		set("parent", u.Parent.String())
	}
	if u.NotBefore != nil && *u.NotBefore == 0 {
		set("earliest start", "")
	} else if u.NotBefore != nil {
		set("earliest start", u.NotBefore.String())
	}
	add(u.Held != nil && *u.Held, "put %s on hold")
	add(u.Held != nil && !*u.Held, "took %s off hold")
	add(len(u.AddLabels) > 0, "labelled %s %s", clip(strings.Join(u.AddLabels, ", "), 80))
	add(len(u.RemoveLabels) > 0, "took the label %[2]s off %[1]s", clip(strings.Join(u.RemoveLabels, ", "), 80))
	add(
		len(u.Metadata) > 0,
		"changed the metadata on %s (%s)",
		clip(strings.Join(slices.Sorted(maps.Keys(u.Metadata)), ", "), 80),
	)
	add(len(did) == 0, "changed %s")
	return series(did) + byForce(u.Forced)
}

func byForce(forced bool) string {
	if forced {
		return ", by force"
	}
	return ""
}

func forTask(e *events.Event) string {
	if e.Task == 0 {
		return ""
	}
	return " for " + e.Task.String()
}

func excerpt(text string) string {
	text = clip(text, 160)
	if text == "" {
		return ""
	}
	return ": " + text
}
