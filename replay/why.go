package replay

import (
	"context"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// A story stays readable however long the task's history is. The newest of each
// are kept, and History has the rest.
const (
	storyEvents   = 200
	storyAttempts = 10
	storyRuns     = 5 // of each attempt
	storyChanges  = 5
	storyChains   = 5
)

// Why asks how a task came to its state. It reads only that task's events,
// and those that deleted its blockers.
type Why struct {
	ID projections.Ref `json:"id"`
	// Zone is for the times in the summary. The default is UTC.
	Zone Zone `json:"zone"`
	// Seen lets the summary say where the work lies now, and how outputs end. Without it, the
	// summary says only what the ledger knows.
	Seen Seen `json:"seen,omitzero"`
}

// Zone is a time zone as time.Time.Zone gives it.
type Zone struct {
	Name   string `json:"name,omitempty"`
	Offset int    `json:"offset,omitempty"` // in seconds east of UTC
}

// Story explains a task. Its texts hold users' words as they are.
type Story struct {
	Task events.TaskID `json:"task"`
	// Summary is plain text: paragraphs, with a blank line between them. The
	// first says where the task stands, and the last what to do next.
	Summary string `json:"summary"`
	// Attempts are the newest claims, oldest first.
	Attempts []Attempt `json:"attempts"`
	Next     Remedy    `json:"next"`
	// Events are the task's newest, and Earlier counts the ones before them.
	Events  []events.Record `json:"events"`
	Earlier int             `json:"earlier"`
}

// Attempt is one claim on a task, and what came of it.
type Attempt struct {
	Number    int            `json:"number"` // counts from 1
	Claim     uint64         `json:"claim"`
	Owner     string         `json:"owner"`
	Origin    *events.Origin `json:"origin,omitempty"` // where it was made
	StartedAt events.Time    `json:"startedAt"`
	EndedAt   events.Time    `json:"endedAt,omitempty"`
	// Outcome is in_progress, completed, deleted, or the reason of a release:
	// released, expired, disconnected, failed or outage.
	Outcome string `json:"outcome"`
	// Runs are the newest that started during it, as they stand now.
	Runs []*projections.Run `json:"runs"`
	// Work is what its worker saved.
	Work *events.Work `json:"work,omitempty"`
	// Checkpoint is its last that held a change.
	Checkpoint *events.Checkpointed `json:"checkpoint,omitempty"`
	// CostUSD adds up what its runs reported.
	CostUSD float64 `json:"costUSD,omitempty"`

	start, end, note, late, submitted *events.Event
	runCount                          int
	checkpointed                      bool
	// fullest is the checkpoint that had added the most lines, and fullestSeq is its event.
	fullest    events.Work
	fullestSeq uint64
}

// Answer implements Query.
func (q Why) Answer(ctx context.Context, v View) (Story, error) {
	list := v.List()
	task, err := commands.Find(list, q.ID)
	if err != nil {
		return Story{}, err
	}
	life := life{list: list, attempts: []Attempt{}}
	story, size := Story{Task: task.ID}, 0
	for record, err := range v.Log.Read(ctx, v.TaskSeqs(task, 1, task.LastSeq())) {
		if err != nil {
			return Story{}, err
		}
		life.add(&record.Event)
		story.Events, size = append(story.Events, record), size+len(record.Raw)
		for len(story.Events) > storyEvents || size > pageBytes && len(story.Events) > 1 {
			story.Events, story.Earlier, size = story.Events[1:], story.Earlier+1, size-len(story.Events[0].Raw)
		}
	}
	if err := life.findDeletions(ctx, v); err != nil {
		return Story{}, err
	}
	n := newNarrator(adviser{v, list}, q.Zone, q.Seen)
	story.Next = n.tell(task, &life)
	story.Summary, story.Attempts = n.String(), life.attempts
	return story, nil
}

// life is what a story needs from a task's events.
type life struct {
	list    *projections.List
	created *events.Event
	// endings are those of the task that ended no attempt.
	endings     []*events.Event
	attempts    []Attempt
	changes     []*events.Event
	changeCount int
	// lostBlockers are the blockers that have been deleted, and deletions the
	// events that did it, for the first few.
	lostBlockers []events.TaskID
	deletions    []*events.Event
	// note and run are the newest outside any attempt.
	note *events.Event
	run  *projections.Run
}

func (l *life) add(e *events.Event) {
	switch data := e.Data.(type) {
	case *events.Created:
		l.created = e
	case *events.Claimed:
		attempt := Attempt{
			Number: 1, Claim: e.Seq, Owner: data.Owner, Origin: data.Origin, StartedAt: e.When(),
			Outcome: projections.InProgress.String(), Runs: []*projections.Run{}, start: e,
		}
		if n := len(l.attempts); n > 0 {
			attempt.Number += l.attempts[n-1].Number
		}
		l.attempts = newest(append(l.attempts, attempt), storyAttempts)
	case *events.Released, *events.Completed, *events.Deleted:
		l.end(e)
	case *events.Noted:
		l.addNote(e, data)
	case *events.Submitted:
		if open := l.open(); open != nil {
			open.submitted = e
		}
	case *events.Saved:
		if open := l.open(); open != nil {
			open.Work = &data.Work
		}
	case *events.Checkpointed:
		l.addCheckpoint(e.Seq, data)
	case *events.Started:
		l.addRun(l.list.Run(data.Run))
	case *events.Updated, *events.Reopened:
		l.addChange(e)
	case *events.Linked:
		l.addLink(e, data.Blocker)
	case *events.Unlinked:
		l.lostBlockers = slices.DeleteFunc(l.lostBlockers, func(id events.TaskID) bool { return id == data.Blocker })
		l.addChange(e)
	}
}

func (l *life) findDeletions(ctx context.Context, v View) error {
	slices.Sort(l.lostBlockers)
	l.lostBlockers = slices.Compact(l.lostBlockers)
	for _, id := range l.lostBlockers[:min(len(l.lostBlockers), storyChains)] {
		// A late result or a run's end can follow the deletion.
		for _, seq := range slices.Backward(v.TaskSeqs(l.list.Task(id), 1, v.Head.Seq)) {
			record, err := v.record(ctx, seq)
			if err != nil {
				return err
			}
			if record.Type == events.TaskDeleted {
				l.deletions = append(l.deletions, &record.Event)
				break
			}
		}
	}
	return nil
}

// open returns the attempt that is going on, or nil.
func (l *life) open() *Attempt {
	if n := len(l.attempts); n > 0 && l.attempts[n-1].end == nil {
		return &l.attempts[n-1]
	}
	return nil
}

func (l *life) end(e *events.Event) {
	if open := l.open(); open != nil {
		open.end, open.EndedAt, open.Outcome = e, e.When(), OutcomeOf(e.Data)
		if completed, ok := e.Data.(*events.Completed); ok && completed.Work != nil {
			open.Work = completed.Work
		}
	} else {
		l.endings = newest(append(l.endings, e), storyChanges)
	}
}

func (l *life) addRun(run *projections.Run) {
	open := l.open()
	if open == nil {
		l.run = run
		return
	}
	open.Runs, open.runCount = newest(append(open.Runs, run), storyRuns), open.runCount+1
	if run.Usage != nil {
		open.CostUSD += run.Usage.CostUSD
	}
	// A worker claims from where it stands, and runs the task in a worktree.
	if run.Attempt == open.Claim && run.Role == "" && run.Origin != nil {
		open.Origin = run.Origin
	}
}

func (l *life) addCheckpoint(seq uint64, c *events.Checkpointed) {
	i := slices.IndexFunc(l.attempts, func(a Attempt) bool { return a.Claim == c.Claim })
	if i < 0 {
		return
	}
	l.attempts[i].checkpointed = true
	if c.HoldsChange() {
		l.attempts[i].Checkpoint = c
	}
	if c.Work.Insertions >= l.attempts[i].fullest.Insertions {
		l.attempts[i].fullest, l.attempts[i].fullestSeq = c.Work, seq
	}
}

func (l *life) addNote(e *events.Event, note *events.Noted) {
	late := slices.IndexFunc(l.attempts, func(a Attempt) bool { return a.Claim == note.LostClaim })
	switch open := l.open(); {
	case late >= 0:
		l.attempts[late].late = e
	case open != nil:
		open.note = e
	default:
		l.note = e
	}
}

func (l *life) addLink(e *events.Event, id events.TaskID) {
	if blocker := l.list.Task(id); blocker != nil && blocker.Status == projections.Deleted {
		l.lostBlockers = append(l.lostBlockers, id)
	}
	// The edges that a task was born or imported with are no change.
	if e.OccurredAt == 0 && (l.created == nil || e.Command != l.created.Command) {
		l.addChange(e)
	}
}

func (l *life) addChange(e *events.Event) {
	l.changes, l.changeCount = newest(append(l.changes, e), storyChanges), l.changeCount+1
}

// OutcomeOf names how an event ends a claim, as in Attempt.Outcome. It is empty if it ends none.
func OutcomeOf(data events.Data) string {
	switch data := data.(type) {
	case *events.Completed:
		return "completed"
	case *events.Deleted:
		return "deleted"
	case *events.Released:
		return string(data.Reason)
	}
	return ""
}
