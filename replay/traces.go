package replay

import (
	"context"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// Traces asks what tasks have changed in git, for a caller that has the repository and can
// see what has become of it.
type Traces struct {
	AllLists bool `json:"allLists,omitempty"`
}

// Trail holds a trace for each task that has changed a file and is neither deleted nor done again.
type Trail struct {
	Traces []Trace `json:"traces"`
}

// Trace is what a task changed: the work that its worker saved, or else its last checkpoint
// that held a change.
type Trace struct {
	List string        `json:"list"`
	Task events.TaskID `json:"task"`
	// Title is the task's ID and the start of its subject.
	Title string `json:"title"`
	// Seq is the event that names the commit, and Time is when that was stored.
	Seq  uint64      `json:"seq"`
	Time events.Time `json:"time"`
	Work events.Work `json:"work"`
	// Begun is an event by which the base existed, and before which the work was in no other branch.
	Begun uint64 `json:"begun"`
	// Worktree is where the work was done, if a checkpoint tells.
	Worktree string `json:"worktree,omitempty"`
	// Saved says that a worker committed the work, and Completed that this completed the task.
	Saved     bool `json:"saved,omitempty"`
	Completed bool `json:"completed,omitempty"`
	// Recover is the command line that brings the commit back.
	Recover string `json:"recover"`
}

// Answer implements Query.
func (q Traces) Answer(_ context.Context, v View) (Trail, error) {
	trail := Trail{Traces: []Trace{}}
	for list := range v.State.Lists() {
		if !q.AllLists && list.Name != v.ListName {
			continue
		}
		for task := range list.Traced() {
			if trace := (adviser{v, list}).trace(task); trace.Work.Files > 0 && trace.Work.NamesCommits() {
				trail.Traces = append(trail.Traces, trace)
			}
		}
	}
	return trail, nil
}

// trace has no work if nobody would miss it.
func (a adviser) trace(task *projections.Task) Trace {
	t, last := Trace{List: a.list.Name, Task: task.ID, Title: title(task)}, task.Checkpoints.Changed
	switch {
	case task.Status == projections.Deleted, a.redoOf(task) != nil:
		return t
	case task.Work != nil && (task.Status == projections.Completed || task.HasSavedWork()):
		t.Work, t.Seq, t.Begun = *task.Work, task.WorkSeq, task.WorkSeq
		t.Saved, t.Completed = true, task.Status == projections.Completed
	case last != nil && !a.view.outlivedCheckpoints(task):
		t.Work, t.Seq, t.Begun = last.Work, task.Checkpoints.ChangedSeq, last.Claim
	default:
		return t
	}
	t.Time = a.view.timeOf(t.Seq)
	t.Recover = fmt.Sprintf("git branch %s %.12s", RecoveredBranch(task.ID), t.Work.Commit)
	if last != nil {
		t.Worktree = last.Worktree
	}
	if last != nil && last.Work.Commit == t.Work.Commit {
		t.Recover = a.remedy("", "recover %s", task.ID).Command
	}
	return t
}

// Place is a kind of place in a repository.
type Place string

// The places where work may lie. Where git cannot tell, as on another machine, there is none.
const (
	Merged     Place = "merged"      // in HEAD, or in the branch that it landed on
	OnItsOwn   Place = "own_branch"  // on the branch on which it was done
	OnBranch   Place = "branch"      // on some other
	Detached   Place = "detached"    // in the HEAD of a worktree that is on no branch
	InStash    Place = "stash"       // in a stash
	InWorktree Place = "uncommitted" // in a worktree's files, at least in part
	Nowhere    Place = "lost"        // in none of those, at least in part
)

// Whereabouts is what git says of a trace.
type Whereabouts struct {
	Place Place `json:"place,omitempty"`
	// Name is that of the branch, the stash or the worktree.
	Name string `json:"name,omitempty"`
	// Lost holds the first of the files whose changes are nowhere. LostCount counts those, and
	// Changed all that were looked for.
	Lost      []string `json:"lost,omitempty"`
	LostCount int      `json:"lostCount,omitempty"`
	Changed   int      `json:"changed,omitempty"`
}

// loss says what is gone: "2 of its 3 files: a.go and b.go".
func (w Whereabouts) loss() string {
	var names []string
	for _, path := range w.Lost {
		names = append(names, clip(path, 80))
	}
	if more := w.LostCount - len(names); more > 0 {
		names = append(names, phrase.Count(more, "more file"))
	}
	if w.LostCount < w.Changed {
		return fmt.Sprintf("%s (%d of its %d files)", series(names), w.LostCount, w.Changed)
	}
	return series(names)
}

// Incident gives the incident that a trace's whereabouts amount to, if there is one.
func (t Trace) Incident(w Whereabouts) (incident Incident, found bool) {
	incident = Incident{List: t.List, Task: t.Task, Seq: t.Seq, Time: t.Time}
	switch {
	case w.Place == Nowhere:
		incident.Kind = WorkLost
		incident.Summary = fmt.Sprintf(
			"What %s changed in %s is in no worktree, branch or stash. The commit %.7s still has it.",
			t.Title, w.loss(), t.Work.Commit)
		incident.Remedy = t.recovery()
	case w.Place == OnItsOwn && t.Completed && !strings.HasPrefix(w.Name, "-"):
		incident.Kind = Unlanded
		incident.Summary = fmt.Sprintf("%s was completed, but its work, %s, is on the branch %s and not in HEAD.",
			t.Title, DescribeChange(&t.Work), w.Name)
		incident.Remedy = Remedy{Advice: "Merge it.", Command: "git merge --no-edit " + shellquote.Join(w.Name)}
	}
	return incident, incident.Kind != ""
}

func (t Trace) recovery() Remedy {
	return Remedy{Advice: "Bring the work back, on a new branch.", Command: t.Recover}
}
