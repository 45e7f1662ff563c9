package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

// reportPage is a report in words, for either format. Only headline and standing
// are free of users' text.
type reportPage struct {
	headline, standing string
	needs              []replay.Incident
	moreNeeds          int
	parts              []reportPart
}

type reportPart struct {
	title string
	rows  []reportRow
	more  int
}

// reportRow is a task. The rows of a part have the same facts, of which any may be empty.
type reportRow struct {
	id, subject, commit string
	facts               []string
}

func pageOf(d replay.Digest, asked replay.Report) reportPage {
	page := reportPage{headline: headline(d), standing: standing(d), moreNeeds: d.NeedsYouTotal - len(d.NeedsYou)}
	for _, need := range d.NeedsYou {
		if asked.AllLists {
			need.Summary = "In " + need.List + ": " + need.Summary
		}
		page.needs = append(page.needs, need)
	}
	name := func(task replay.Effort) string {
		if asked.AllLists {
			return task.List + "/" + task.ID.String()
		}
		return task.ID.String()
	}

	target := commonTarget(d.Completed)
	completed := reportPart{title: "Completed", more: d.CompletedTotal - len(d.Completed)}
	if target != "" {
		completed.title = "Completed, and landed on " + target
	}
	for _, task := range d.Completed {
		row := reportRow{id: name(task.Effort), subject: task.Subject}
		var change, place string
		switch work := task.Work; {
		case work == nil:
			place = "by " + task.Owner
		case work.Commit == work.Base:
			change = "no change"
		default:
			row.commit, place = fmt.Sprintf("%.7s", work.Commit), placeOf(task, target)
			change = fmt.Sprintf("%s +%d −%d", phrase.Count(work.Files, "file"), work.Insertions, work.Deletions)
		}
		row.facts = []string{change, length(task.Seconds), cost(task.CostUSD), retried(task.Effort), place}
		completed.rows = append(completed.rows, row)
	}

	running := reportPart{title: "Running", more: d.RunningTotal - len(d.Running)}
	for _, task := range d.Running {
		facts := []string{task.Owner, "for " + length(task.Seconds), cost(task.CostUSD), retried(task.Effort), ""}
		if task.Submitted {
			facts[len(facts)-1] = "submitted"
		}
		running.rows = append(running.rows, reportRow{id: name(task.Effort), subject: task.Subject, facts: facts})
	}
	page.parts = slices.DeleteFunc([]reportPart{completed, running}, func(p reportPart) bool { return p.rows == nil })
	return page
}

func headline(d replay.Digest) string {
	needs := fmt.Sprintf("%d things need you.", d.NeedsYouTotal)
	switch d.NeedsYouTotal {
	case 0:
		needs = "Nothing needs you."
	case 1:
		needs = "1 thing needs you."
	}
	text := fmt.Sprintf("%s %s completed", needs, phrase.Count(d.CompletedTotal, "task"))
	if d.CostUSD > 0 {
		text += " and " + cost(d.CostUSD) + " spent"
	}
	if d.Counts.Total+d.Counts.Deleted == 0 {
		return text + "."
	}
	return text + " since " + d.Since.Std().Local().Format("2006-01-02 15:04") + "."
}

func standing(d replay.Digest) string {
	var others string
	if d.OtherLists > 0 {
		others = " in this list. --all-lists adds " + phrase.Count(d.OtherLists, "other list")
	}
	if d.Counts.Total == 0 {
		return "There are no tasks" + others + "."
	}
	return "Now " + render.Progress(d.Counts) + others + "."
}

// landedOn is the branch on which a task's work landed, unless git shows that it has left it.
func landedOn(task replay.Finished) string {
	if place := task.Whereabouts.Place; place != "" && place != replay.Merged {
		return ""
	}
	return task.Work.LandedOn
}

// commonTarget is the branch on which all the changes landed, if there is one.
func commonTarget(tasks []replay.Finished) (target string) {
	for _, task := range tasks {
		switch work := task.Work; {
		case work == nil || work.Commit == work.Base:
		case landedOn(task) == "" || target != "" && landedOn(task) != target:
			return ""
		default:
			target = landedOn(task)
		}
	}
	return target
}

func placeOf(task replay.Finished, commonTarget string) string {
	now := presentPlace(task.Whereabouts)
	switch {
	case commonTarget != "":
		return ""
	case landedOn(task) != "":
		return "landed on " + landedOn(task)
	case task.Work.Branch == "":
		return strings.TrimSuffix("by "+task.Owner+", "+now, ", ")
	}
	return cmp.Or(now, "saved on the branch "+task.Work.Branch)
}

// presentPlace is empty if git could not tell.
func presentPlace(w replay.Whereabouts) string {
	switch w.Place {
	case replay.Merged, replay.InStash:
		return "in " + w.Name
	case replay.OnItsOwn, replay.OnBranch:
		return "on the branch " + w.Name
	case replay.Detached:
		return "committed on no branch"
	case replay.InWorktree:
		return "not yet committed"
	case replay.Nowhere:
		if w.LostCount < w.Changed {
			return "partly lost"
		}
		return "lost"
	}
	return ""
}

// length gives "40s", "4m12s" or "3h5m".
func length(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second)).Round(time.Second)
	if d < time.Hour {
		return d.String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}

func cost(usd float64) string {
	if usd == 0 {
		return ""
	}
	return events.Dollars(usd)
}

func retried(task replay.Effort) string {
	if task.Attempts < 2 {
		return ""
	}
	return fmt.Sprintf("attempt %d", task.Attempts)
}
