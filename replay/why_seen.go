package replay

import (
	"fmt"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Seen is what the caller of Why has found outside the ledger. It is never stored.
type Seen struct {
	// Work holds the whereabouts of attempts' work, by commit.
	Work map[string]Whereabouts `json:"work,omitempty"`
	// Folders says of each worktree on the caller's machine whether it still exists.
	Folders map[string]bool `json:"folders,omitempty"`
	// Outputs holds how runs' outputs end.
	Outputs map[events.RunID]OutputEnd `json:"outputs,omitempty"`
}

// OutputEnd is the end of a run's output.
type OutputEnd struct {
	Lines []string `json:"lines,omitempty"`
	// Gone says that its file was on the caller's machine, and has been removed.
	Gone bool `json:"gone,omitempty"`
}

// Trace gives what an attempt changed, or false if nothing is known of that.
func (a *Attempt) Trace() (trace Trace, found bool) {
	if a.Checkpoint != nil {
		trace = Trace{Work: a.Checkpoint.Work, Worktree: a.Checkpoint.Worktree}
	}
	if a.Work != nil {
		trace.Work, trace.Saved = *a.Work, true
	}
	trace.Begun, trace.Time = a.Claim, a.StartedAt
	return trace, trace.Work.Files > 0 && trace.Work.NamesCommits()
}

// CutOff reports whether the attempt's holder went away without a word.
func (a *Attempt) CutOff() bool {
	return a.Outcome == string(events.ReasonExpired) || a.Outcome == string(events.ReasonDisconnected)
}

// workplace says where an attempt was made, and names no folder that is known to be gone.
func (n *narrator) workplace(origin *events.Origin) {
	if origin == nil {
		return
	}
	if n.isGone(origin) {
		n.detail("The folder in which it worked is gone.")
	} else if where := place(origin); where != "" {
		n.detail("It worked %s.", where)
	}
}

func (n *narrator) isGone(origin *events.Origin) bool {
	exists, looked := n.seen.Folders[origin.Worktree]
	return looked && !exists
}

// changes says what an attempt changed, and where that lies now.
func (n *narrator) changes(a *Attempt) {
	switch {
	case a.Work != nil && a.Work.Files > 0 && a.Work.LandedOn == "":
		n.detail("It changed %s.", describeCommit(a.Work))
	case a.Work != nil:
		n.detail("It changed %s.", DescribeWork(a.Work))
	case a.Checkpoint != nil:
		n.detail("It changed %s, by its checkpoint %.7s.", DescribeChange(&a.Checkpoint.Work), a.Checkpoint.Work.Commit)
	case a.checkpointed && a.end == nil:
		n.detail("Its checkpoints hold no change so far.")
	case a.checkpointed && a.CutOff():
		n.detail("Its checkpoints hold no change. They lack what it may have written in its last minute.")
	case a.checkpointed:
		n.detail("It changed no file.")
	}
	if a.Checkpoint != nil && a.fullest.Insertions > 2*a.Checkpoint.Work.Insertions {
		n.detail("An earlier checkpoint had more: %s. `recover` with --at %d puts that on a branch.",
			DescribeChange(&a.fullest), a.fullestSeq)
	}
	trace, found := a.Trace()
	if !found {
		return
	}
	w, looked := n.seen.Work[trace.Work.Commit]
	switch {
	case w.Place == Nowhere:
		n.detail("What it changed in %s is now in no worktree, branch or stash.", w.loss())
	case w.Place != "":
		n.detail("That work %s.", w.describe())
		return
	case looked:
		n.detail("This repository cannot tell where that work is.")
		return
	case a.Work != nil && a.Work.LandedOn == "":
		n.detail("That was saved on the branch %s.", a.Work.Branch)
	}
	if a.Checkpoint != nil && (looked || a.Work == nil) {
		n.detail("`recover` with --attempt %d puts that on a branch.", a.Number)
	}
}

func (w Whereabouts) describe() string {
	switch w.Place {
	case Merged:
		return "is in " + w.Name
	case InStash:
		return "lies in " + w.Name
	case Detached:
		return "is committed in " + w.Name + ", on no branch"
	case InWorktree:
		return "lies in " + w.Name + ", not yet committed"
	}
	return "lies on the branch " + w.Name
}

// rescue is the next step if the task's work is lost or has not landed.
func (n *narrator) rescue(task *projections.Task) (Remedy, bool) {
	trace := n.trace(task)
	w := n.seen.Work[trace.Work.Commit]
	if w.Place == OnBranch { // as after a recovery, which settles the incident and leaves the merge to do
		w.Place = OnItsOwn
	}
	incident, found := trace.Incident(w)
	return incident.Remedy, found && trace.Work.Files > 0
}

// run tells how a run and its output ended.
func (n *narrator) run(run *projections.Run) {
	n.detail("%s", n.runStory(run))
	for _, line := range newest(n.seen.Outputs[run.ID].Lines, OutputLines) {
		n.line("    ", "| %s", clip(line, 200))
	}
}

func (n *narrator) runStory(run *projections.Run) string {
	story := runTitle(run) + " " + run.Fate() + "."
	switch {
	case n.seen.Outputs[run.ID].Gone:
		return story + " Its output has been removed."
	case run.OutputFile == "":
		return story
	}
	return story + " Its output is in " + run.OutputFile // a full stop would be copied with the path
}

// OutputLines is how many lines of a run's output a story quotes.
const OutputLines = 5

// place says where an attempt was made: "in /src/api on build-1, on the branch fix".
func place(origin *events.Origin) (text string) {
	add := func(format, value string) {
		if value != "" {
			text += fmt.Sprintf(format, value)
		}
	}
	add("in %s", origin.Worktree)
	add(" on %s", origin.Host)
	add(", on the branch %s", origin.Branch)
	add(" (begun at %.7s)", origin.Commit)
	return strings.TrimLeft(text, ", ")
}
