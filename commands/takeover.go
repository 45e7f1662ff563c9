package commands

import (
	"slices"

	"github.com/taskledger/taskledger/projections"
)

// abandoned reports whether the caller may take over the claim on a task: both are MCP
// connections of one name, and the holder's process is dead.
func (t Terms) abandoned(task *projections.Task, caller Env) bool {
	if !caller.isOtherConnection(task) || caller.Under != nil || caller.checkSameUser(task) != nil {
		return false
	}
	claim := task.Claim
	return claim.Session != "" && claim.Process != nil && claim.Actor == caller.Actor &&
		slices.Contains(t.Dead, task.Token)
}

// nextAbandoned returns the first abandoned task that could be started again, or nil.
func (c Claim) nextAbandoned(list *projections.List, caller Env) *projections.Task {
	if len(c.Dead) == 0 {
		return nil
	}
	var first *projections.Task
	for task := range list.WithStatus(projections.InProgress) {
		wanted := (c.Label == "" || slices.Contains(task.Labels, c.Label)) && !slices.Contains(c.Skip, task.ID)
		free := task.Obstacle(caller.Now) == ""
		if !wanted || !free || !c.abandoned(task, caller) {
			continue
		}
		// A subagent goes back to its own task before that of another.
		if c.Owner == "" && task.Owner == caller.Actor || c.Owner != "" && task.Owner == c.Owner {
			return task
		}
		if first == nil {
			first = task
		}
	}
	return first
}
