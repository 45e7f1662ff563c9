package projections

import (
	"iter"

	"github.com/taskledger/taskledger/events"
)

// Checkpoints sums up a task's checkpoints.
type Checkpoints struct {
	// LastSeq is the event of the newest.
	LastSeq uint64
	// Changed is the newest that held a change, or nil, and ChangedSeq is its event.
	Changed    *events.Checkpointed
	ChangedSeq uint64
}

// LastSeq is the last event about the task. Unlike Version, it counts checkpoints.
func (t *Task) LastSeq() uint64 { return max(t.Version, t.Checkpoints.LastSeq) }

// tracedGroup files beside the statuses the tasks that have work in git.
const tracedGroup = interruptedGroup + 1

// Traced yields the tasks that have saved work or a checkpoint that held a change, by ID.
func (l *List) Traced() iter.Seq[*Task] { return l.lookup(l.byStatus.of(tracedGroup)) }

func (t *Task) traced() bool { return t.Work != nil || t.Checkpoints.Changed != nil }

func (t *Task) checkpoint(e *events.Event, c *events.Checkpointed) {
	all := &t.edit().Checkpoints
	all.LastSeq = e.Seq
	// An earlier claim's last checkpoint can arrive after those of the next.
	if c.HoldsChange() && (all.Changed == nil || all.Changed.Claim <= c.Claim) {
		all.Changed, all.ChangedSeq = c, e.Seq
	}
}
