package projections

import (
	"iter"
	"math"
)

// columns holds the two orders that a board needs and no other index gives, so
// that showing the top of each costs the same in a list of any size.
type columns struct {
	hindered pairs // the pending tasks that something other than time holds back
	done     pairs // the completed tasks, by their last event, newest first
}

func (c columns) fork() columns { return columns{c.hindered.fork(), c.done.fork()} }

// move files a task anew, given its form before.
func (c *columns) move(before, task *Task) {
	hindered := func(t *Task) bool { return t.Status == Pending && !t.readyOnWaking() }
	if hindered(before) != hindered(task) {
		c.hindered.put(pair(0, task.ID), hindered(task))
	}
	if before.Status == Completed {
		c.done.put(newestFirst(before), false)
	}
	if task.Status == Completed {
		c.done.put(newestFirst(task), true)
	}
}

func newestFirst(task *Task) uint64 { return pair(^uint32(task.Version), task.ID) }

// Blocked yields the pending tasks that are not ready as of the list's Time: by
// ID, and then those that wait only for their time, soonest first.
func (l *List) Blocked() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for task := range l.lookup(l.columns.hindered.of(0)) {
			if !yield(task) {
				return
			}
		}
		l.lookup(l.queue.waking(l.Time, math.MaxInt64))(yield)
	}
}

// Done yields the completed tasks, the one with the latest event first.
func (l *List) Done() iter.Seq[*Task] { return l.lookup(l.columns.done.between(0, math.MaxUint64)) }
