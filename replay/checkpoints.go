package replay

import (
	"context"
	"iter"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// CheckpointsKept is how long a finished task's checkpoints stay.
const CheckpointsKept = 30 * 24 * time.Hour

// RecoveredBranch names the branch on which a task's work is brought back.
func RecoveredBranch(task events.TaskID) string { return "recovered-" + task.String() }

// LastCheckpoint asks for a task's last checkpoint that held a change.
type LastCheckpoint struct {
	ID projections.Ref `json:"id"`
	// Attempt, unless it is zero, picks one of the task's claims. They count from 1.
	Attempt int `json:"attempt,omitempty"`
	// At leaves out the checkpoints after it. If none before it held a change, it takes the
	// first, which has the files that were there at the claim.
	At *Point `json:"at,omitempty"`
}

// Checkpoint is a checkpoint with its place in a task's history.
type Checkpoint struct {
	events.Checkpointed
	Task    events.TaskID `json:"task"`
	Attempt int           `json:"attempt"`
	Time    events.Time   `json:"time"`
	// Host is the machine on which its claim was made.
	Host string `json:"host,omitempty"`
}

// Answer implements Query.
func (q LastCheckpoint) Answer(ctx context.Context, v View) (last Checkpoint, err error) {
	task, err := commands.Find(v.List(), q.ID)
	if err != nil {
		return last, err
	}
	until, _, err := v.Resolve(ctx, q.At)
	if err != nil {
		return last, err
	}
	attempts := map[uint64]Checkpoint{}
	var atClaim Checkpoint
	for record, err := range v.Log.Read(ctx, v.TaskSeqs(task, 1, until)) {
		if err != nil {
			return last, err
		}
		switch data := record.Data.(type) {
		case *events.Claimed:
			attempt := Checkpoint{Task: task.ID, Attempt: len(attempts) + 1}
			if data.Origin != nil {
				attempt.Host = data.Origin.Host
			}
			attempts[record.Seq] = attempt
		case *events.Checkpointed:
			attempt, known := attempts[data.Claim]
			wanted := q.Attempt == attempt.Attempt || q.Attempt == 0 && attempt.Attempt >= last.Attempt
			attempt.Checkpointed, attempt.Time = *data, record.Time
			if known && wanted && data.HoldsChange() {
				last = attempt
			} else if known && wanted && data.Work.Commit == data.Work.Base {
				atClaim = attempt
			}
		}
	}
	if last.Attempt == 0 && q.At != nil {
		last = atClaim
	}
	if last.Attempt == 0 {
		return last, q.errNone(task.ID, len(attempts))
	}
	return last, nil
}

func (q LastCheckpoint) errNone(task events.TaskID, attempts int) error {
	const hint = "Only workers and MCP connections make checkpoints, in a git worktree. " +
		"`history` lists them, and --at with the first one's seq gives the files that were there at the claim."
	switch {
	case q.Attempt < 0 || q.Attempt > attempts:
		return commands.NotFound.Errorf("%s has had %s, and so no attempt %d",
			task, phrase.Count(attempts, "attempt"), q.Attempt).WithHint(hint)
	case q.Attempt > 0:
		return commands.NotFound.Errorf("attempt %d at %s has no checkpoint that holds a change", q.Attempt, task).
			WithHint(hint)
	}
	return commands.NotFound.Errorf("%s has no checkpoint that holds a change", task).WithHint(hint)
}

// SpentCheckpoints asks which git refs keep checkpoints that are due to be pruned.
type SpentCheckpoints struct {
	// Tasks holds, by list, the tasks that have refs in the caller's repository.
	Tasks map[string][]events.TaskID `json:"tasks"`
}

// SpentRefs names git refs, as events gave them.
type SpentRefs struct {
	Refs []string `json:"refs"`
}

// Answer implements Query.
func (q SpentCheckpoints) Answer(ctx context.Context, v View) (SpentRefs, error) {
	spent, seen := SpentRefs{Refs: []string{}}, map[string]bool{}
	for task := range q.spentTasks(v) {
		for record, err := range v.Log.Read(ctx, v.TaskSeqs(task, 1, v.Head.Seq)) {
			if err != nil {
				return spent, err
			}
			if data, ok := record.Data.(*events.Checkpointed); ok && !seen[data.Ref] {
				spent.Refs, seen[data.Ref] = append(spent.Refs, data.Ref), true
			}
		}
	}
	return spent, nil
}

func (q SpentCheckpoints) spentTasks(v View) iter.Seq[*projections.Task] {
	return func(yield func(*projections.Task) bool) {
		for list := range v.State.Lists() {
			for _, id := range q.Tasks[list.Name] {
				if task := list.Task(id); task != nil && v.outlivedCheckpoints(task) && !yield(task) {
					return
				}
			}
		}
	}
}

// outlivedCheckpoints goes by the task's last change, which is its end or later.
func (v View) outlivedCheckpoints(task *projections.Task) bool {
	return !task.Status.Open() && v.Now.Sub(v.timeOf(task.Version)) > CheckpointsKept
}
