package commands

import (
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// linkAll makes a task wait for each of blockedBy, and each of blocks wait for it.
func (d *Draft) linkAll(id events.TaskID, blockedBy, blocks []projections.Ref) error {
	return d.eachEdge(id, blockedBy, blocks, d.link)
}

func (d *Draft) eachEdge(
	id events.TaskID,
	blockedBy, blocks []projections.Ref,
	change func(blocked, blocker *projections.Task) error,
) error {
	if n := len(blockedBy) + len(blocks); n > events.MaxEvents {
		return errTooManyEvents(n)
	}
	for _, ref := range blockedBy {
		blocker, err := d.Find(ref)
		if err != nil {
			return err
		}
		if err := change(d.List().Task(id), blocker); err != nil {
			return err
		}
	}
	for _, ref := range blocks {
		blocked, err := d.Find(ref)
		if err != nil {
			return err
		}
		if err := change(blocked, d.List().Task(id)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) link(blocked, blocker *projections.Task) error {
	switch {
	case blocked.Status == projections.Deleted:
		return errDeleted(blocked)
	case blocker.Status == projections.Deleted:
		return errDeleted(blocker)
	case d.List().Linked(blocked.ID, blocker.ID):
		return nil
	case blocked.Status == projections.Completed:
		return errCompleted(blocked)
	case blocked.ID == blocker.ID:
		return errCycle([]events.TaskID{blocked.ID, blocked.ID})
	}
	d.Emit(blocked.ID, &events.Linked{Blocker: blocker.ID})
	return d.refuseCycle(blocked.ID)
}

func (d *Draft) unlink(blocked, blocker *projections.Task, authority Authority) error {
	switch {
	case !d.List().Linked(blocked.ID, blocker.ID):
		return nil
	case blocked.Status == projections.Completed:
		return errCompleted(blocked)
	}
	if err := d.checkMayAnswer(blocker); err != nil && blocker.Status.Open() {
		return err
	}
	forced, err := authority.checkPassable(blocker, "its edges can be removed")
	if err == nil {
		d.Emit(blocked.ID, &events.Unlinked{Blocker: blocker.ID, Forced: forced})
	}
	return err
}

func (d *Draft) refuseCycle(id events.TaskID) error {
	if path := d.List().Cycle(id); path != nil {
		return errCycle(path)
	}
	return nil
}

// findParent returns a task that can take a new child.
func (d *Draft) findParent(ref projections.Ref) (events.TaskID, error) {
	parent, err := d.findLive(ref)
	switch {
	case err != nil:
		return 0, err
	case parent.Status == projections.Completed:
		return 0, errCompleted(parent)
	}
	return parent.ID, nil
}

// move gives a task another parent, or none if ref is empty.
func (d *Draft) move(task *projections.Task, ref projections.Ref) (err error) {
	list := d.List()
	if named := list.Find(ref); named != nil && named.ID == task.Parent || ref == "" && task.Parent == 0 {
		return nil
	}
	if task.Status == projections.Completed {
		return errCompleted(task)
	}
	var parent events.TaskID
	if ref != "" {
		parent, err = d.findParent(ref)
		if err != nil {
			return err
		}
	}
	if list.Within(list.Task(parent), task.ID) {
		return errCycle([]events.TaskID{task.ID, parent, task.ID})
	}
	// A former ancestor that the task blocks now passes that wait on to the
	// rest of its subtree.
	suspects := []events.TaskID{task.ID}
	for ancestor := range list.Ancestors(task) {
		if ancestor.OpenBlockers > 0 {
			suspects = append(suspects, ancestor.ID)
		}
	}
	d.Emit(task.ID, &events.Updated{Parent: &parent})
	for _, id := range suspects {
		if err := d.refuseCycle(id); err != nil {
			return err
		}
	}
	return nil
}
