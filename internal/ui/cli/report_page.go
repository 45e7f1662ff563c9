package cli

import (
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
	page := reportPage{headline: headline(d), standing: "Now " + render.Progress(d.Counts) + "."}
	if d.Counts.Total == 0 {
		page.standing = "There are no tasks."
	}
	page.needs = d.NeedsYou[:min(len(d.NeedsYou), asked.Limit)]
	page.moreNeeds = d.NeedsYouTotal - len(page.needs)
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
			row.commit, place = fmt.Sprintf("%.7s", work.Commit), placeOf(work, target)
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

// commonTarget is the branch on which all the changes landed, if there is one.
func commonTarget(tasks []replay.Finished) (target string) {
	for _, task := range tasks {
		switch work := task.Work; {
		case work == nil || work.Commit == work.Base:
		case work.LandedOn == "" || target != "" && work.LandedOn != target:
			return ""
		default:
			target = work.LandedOn
		}
	}
	return target
}

func placeOf(work *events.Work, commonTarget string) string {
	switch work.LandedOn {
	case "":
		return "on the branch " + work.Branch
	case commonTarget:
		return ""
	}
	return "landed on " + work.LandedOn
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
