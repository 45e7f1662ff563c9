package projections

import "github.com/taskledger/taskledger/events"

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

func (t *Task) checkpoint(e *events.Event, c *events.Checkpointed) {
	all := &t.edit().Checkpoints
	all.LastSeq = e.Seq
	// An earlier claim's last checkpoint can arrive after those of the next.
	if c.HoldsChange() && (all.Changed == nil || all.Changed.Claim <= c.Claim) {
		all.Changed, all.ChangedSeq = c, e.Seq
	}
}
