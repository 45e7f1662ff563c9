package replay

import (
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// A removal is an unfinished blocker that was taken off a task which has not been started since.
type removal struct {
	By  string
	Seq uint32
}

func edgeKey(task, blocker events.TaskID) uint64 { return uint64(task)<<32 | uint64(blocker) }

func (k clerk) unlinked(id events.TaskID) {
	if k.list.Linked(k.e.Task, id) && k.list.Task(id).Status.Open() && k.task.Status.Open() && k.e.OccurredAt == 0 {
		k.removals.Set(edgeKey(k.e.Task, id), removal{k.e.Actor, uint32(k.e.Seq)})
	}
}

func (k clerk) linked(id events.TaskID) {
	k.removals.Delete(edgeKey(k.e.Task, id))
	k.settleIf(func(c clue) bool { return c.Task == k.e.Task && c.Other == id }, BlockerRemoved)
	k.settleIf(func(c clue) bool { return c.Task == k.e.Task && c.Instead == id }, BlockerDeleted)
}

// checkRemovals forgets the blockers that were taken off the task. If the actor is
// going ahead by its own choice, the first one that it removed itself is an incident.
func (k clerk) checkRemovals(goesAhead bool) {
	var keys []uint64
	k.removals.Ascend(edgeKey(k.e.Task, 0), func(key uint64, _ removal) bool {
		if events.TaskID(key>>32) != k.e.Task {
			return false
		}
		keys = append(keys, key)
		return true
	})
	for _, key := range keys {
		removed, _ := k.removals.Delete(key)
		blocker := k.list.Task(events.TaskID(key))
		// An edge that was turned round had been a mistake.
		if goesAhead && removed.By == k.e.Actor && blocker.Status.Open() && !k.list.Linked(blocker.ID, k.e.Task) {
			k.note(BlockerRemoved, clue{Other: blocker.ID, Earlier: removed.Seq})
			goesAhead = false
		}
	}
}

// standIn gives the task that does the work of the one that is being deleted: its
// redo, or its duplicate. It is nil if there is none.
func (k clerk) standIn() *projections.Task {
	id, _ := k.redos.Get(k.e.Task)
	for _, c := range k.about(k.e.Task, Duplicate) {
		id = c.Other
		if id == k.e.Task {
			id = c.Task
		}
	}
	if task := k.list.Task(id); task != nil && task.Status != projections.Deleted {
		return task
	}
	return nil
}

// checkDependents notes the tasks that a deletion frees from unfinished work.
func (k clerk) checkDependents(instead *projections.Task) {
	for blocked := range k.list.Blocks(k.e.Task) {
		c := clue{Task: blocked.ID, Other: k.e.Task}
		if instead != nil {
			if !instead.Status.Open() || instead.ID == blocked.ID || k.list.Linked(blocked.ID, instead.ID) {
				continue
			}
			c.Instead = instead.ID
		}
		if blocked.Status.Open() {
			k.note(BlockerDeleted, c)
		}
	}
}

// checkOrder notes a task that starts or ends while it waits. The rules refuse
// this, so only an import can have recorded it.
func (k clerk) checkOrder() {
	blocker := awaited(k.list, k.task)
	if blocker == 0 {
		return
	}
	if _, before := k.disordered.Set(k.e.Task, true); !before {
		k.note(OutOfOrder, clue{Other: blocker})
	}
}

// awaited gives a task that this one should have waited for, or zero. Its own
// subtasks do not count: other trackers start and close a parent without them.
func awaited(list *projections.List, task *projections.Task) events.TaskID {
	if task.OpenBlockers == 0 && !task.Gated {
		return 0
	}
	for _, id := range list.WaitingOn(task) {
		if !list.Within(list.Task(id), task.ID) {
			return id
		}
	}
	return 0
}
