package commands

import (
	"github.com/taskledger/taskledger/projections"
)

// Authority is a caller's right to end a claim.
type Authority struct {
	// Claim is the claim's token. Without it the caller's name must be the
	// owner's, and an MCP connection must also be the one that made the claim.
	Claim uint64 `json:"claim,omitempty"`
	// Force overrides ownership and nothing else. The event records it.
	Force bool `json:"force,omitempty"`
}

// lost reports whether the caller gave the token of a claim that has ended.
func (a Authority) lost(task *projections.Task) bool {
	return a.Claim != 0 && (a.Claim != task.Token || task.Status != projections.InProgress)
}

// late reports whether a completion comes after its claim has ended. A holder that
// repeats the completion which ended its own claim is not late.
func (a Authority) late(task *projections.Task) bool {
	return a.lost(task) && (task.Status != projections.Completed || task.Token != a.Claim)
}

// checkOwner checks that the caller may act as the task's owner, and reports whether
// that took force.
func (a Authority) checkOwner(task *projections.Task, caller Env) (forced bool, err error) {
	switch err = caller.checkSameUser(task); {
	case a.lost(task):
		return false, errClaimLost(task, a.Claim, false)
	case err != nil, a.Claim != 0:
	case caller.isOtherConnection(task):
		err = errHeldElsewhere(task)
	case task.Owner != "" && task.Owner != caller.Actor:
		err = errNotOwner(task, caller.Actor)
	}
	if err != nil && a.Force {
		return true, nil
	}
	return false, err
}

// isOtherConnection reports whether the caller is an MCP connection, and something else
// holds the task. Names cannot tell: all conversations in a folder share one.
func (e Env) isOtherConnection(task *projections.Task) bool {
	if e.Session == "" || task.Claim == nil || task.Claim.Session == e.Session {
		return false
	}
	return !task.Claim.Handed() || e.Under != nil
}
