package projections

import (
	"iter"
	"math"
)

// columns holds the orders that a board or a brief needs and no other index gives, so
// that showing the top of each costs the same in a list of any size.
type columns struct {
	hindered pairs // the pending tasks that something other than time holds back
	held     pairs // those of them that are on hold themselves
	done     pairs // the completed tasks, by their last event, newest first
}

func (c columns) fork() columns { return columns{c.hindered.fork(), c.held.fork(), c.done.fork()} }

// move files a task anew, given its form before.
func (c *columns) move(before, task *Task) {
	hindered := func(t *Task) bool { return t.Status == Pending && !t.readyOnWaking() }
	if hindered(before) != hindered(task) {
		c.hindered.put(pair(0, task.ID), hindered(task))
	}
	held := func(t *Task) bool { return t.Status == Pending && t.Held }
	if held(before) != held(task) {
		c.held.put(pair(0, task.ID), held(task))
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

// OnHold yields the pending tasks that are held themselves, by ID.
func (l *List) OnHold() iter.Seq[*Task] { return l.lookup(l.columns.held.of(0)) }

// CountHeld is the number of tasks that OnHold yields.
func (l *List) CountHeld() int { return l.columns.held.set.Len() }

// Done yields the completed tasks, the one with the latest event first.
func (l *List) Done() iter.Seq[*Task] { return l.lookup(l.columns.done.between(0, math.MaxUint64)) }
