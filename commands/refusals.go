package commands

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func errNotFound(list *projections.List, ref projections.Ref) error {
	name := fmt.Sprintf("task %.80q", string(ref))
	if id, ok := events.ParseTaskID(string(ref)); ok {
		name = id.String()
		if id <= list.LastTask {
			return NotFound.Errorf("%s is reserved in the list %s, and is no task", id, list.Name).
				WithFacts(refusal.Facts{Kind: refusal.ReservedID, Task: id})
		}
	} else if ids := list.Sharing(ref); ids != nil {
		return Invalid.Errorf("%.80q is the external ID of several tasks: %s", string(ref), JoinIDs(ids, ", ")).
			WithHint("Name the one that you mean by its own ID, such as %s.", ids[len(ids)-1])
	}
	return NotFound.Errorf("there is no %s in the list %s", name, list.Name).
		WithFacts(refusal.Facts{Kind: refusal.NoTask, List: list.Name})
}

func errDeleted(task *projections.Task) error {
	return Deleted.Errorf("%s was deleted, and takes no more changes", task.ID).
		WithFacts(refusal.Facts{Kind: refusal.Deleted, Task: task.ID})
}

func errCompleted(task *projections.Task) error {
	return Completed.Errorf("%s is completed, and takes only notes, labels, metadata and deletion", task.ID).
		WithFacts(refusal.Facts{Kind: refusal.Completed, Task: task.ID})
}

func errAlreadyClaimed(task *projections.Task) error {
	if task.Claim == nil {
		return AlreadyClaimed.Errorf("%s is assigned to %s", task.ID, task.Owner).
			WithFacts(refusal.Facts{Kind: refusal.Assigned, Task: task.ID, Holder: task.Owner})
	}
	return AlreadyClaimed.Errorf(
		"%s has been in progress under %s since %s", task.ID, ownerName(task), task.Claim.Since,
	).
		WithFacts(refusal.Facts{Kind: refusal.InProgress, Task: task.ID, Holder: task.Owner})
}

func errStartedElsewhere(task *projections.Task) error {
	return AlreadyClaimed.Errorf("someone else has %s: it has been in progress under %s since %s, "+
		"and not through this connection", task.ID, ownerName(task), task.Claim.Since).
		WithFacts(refusal.Facts{Kind: refusal.StartedElsewhere, Task: task.ID, Holder: task.Owner})
}

func ownerName(task *projections.Task) string { return cmp.Or(task.Owner, "no name") }

func errNotOwner(task *projections.Task, actor string) error {
	return NotOwner.Errorf("%s belongs to %s, not to %s", task.ID, task.Owner, actor).
		WithFacts(refusal.Facts{Kind: refusal.OtherOwner, Task: task.ID, Holder: task.Owner})
}

func errHeldElsewhere(task *projections.Task) error {
	return NotOwner.Errorf(
		"someone else has %s: it was claimed by %s, and not through this connection",
		task.ID,
		ownerName(task),
	).WithFacts(refusal.Facts{Kind: refusal.OtherConnection, Task: task.ID, Holder: task.Owner})
}

func errClaimLost(task *projections.Task, token uint64, kept bool) error {
	now := task.Status.String()
	if task.Status == projections.InProgress {
		now = "in progress under " + ownerName(task)
	}
	err := ClaimLost.Errorf("claim %d on %s has ended, and the task is now %s", token, task.ID, now)
	if kept {
		err.Message += resultKept
	}
	return err.WithFacts(refusal.Facts{Kind: refusal.ClaimEnded, Task: task.ID, Holder: task.Owner, Claim: token})
}

// errBlocked explains why a pending task is not ready.
func errBlocked(list *projections.List, task *projections.Task, now events.Time) error {
	if task.Obstacle(now) == projections.Importing {
		return Blocked.Errorf("%s is still being imported", task.ID).
			WithFacts(refusal.Facts{Kind: refusal.Importing, Task: task.ID})
	}
	pause := list.Pause(task, now)
	if pause.Kind == "" || len(list.WaitingOn(task)) > 0 {
		return errWaiting(list, task)
	}
	name, facts := task.ID.String(), refusal.Facts{Task: task.ID, Paused: pause.Task, Until: pause.Until}
	if pause.Task != task.ID {
		name += " is part of " + pause.Task.String() + ", which"
	}
	var state string
	switch {
	case pause.Kind == projections.Delayed:
		facts.Kind, state = refusal.Delayed, "not to start before "+pause.Until.String()
	case IsQuestion(list.Task(pause.Task)):
		facts.Kind, state = refusal.Question, "a question"
		facts.Approval = AsksApproval(list.Task(pause.Task).Labels)
	default:
		facts.Kind, state = refusal.Held, "on hold"
	}
	return Blocked.Errorf("%s is %s", name, state).WithFacts(facts)
}

func errWaiting(list *projections.List, task *projections.Task) error {
	blockers := list.WaitingOn(task)
	return Blocked.Errorf("%s is waiting on %s", task.ID, JoinIDs(blockers, ", ")).
		WithFacts(refusal.Facts{
			Kind: refusal.Waiting, Task: task.ID, Blockers: blockers[:min(len(blockers), refusal.MaxBlockers)],
		})
}

func errCycle(path []events.TaskID) error {
	return Cycle.Errorf("%s would wait for itself: %s", path[0], JoinIDs(path, " → ")).
		WithHint("Each task waits for the next, as its blocker or through a parent. Remove one of those links first.")
}

func errTooManyEvents(n int) error {
	return TooLarge.Errorf("this needs at least %d events, and the limit for one command is %d", n, events.MaxEvents).
		WithHint("Each task and each dependency is one event. Split the work into several commands.")
}

// JoinIDs lists tasks for a message, leaving out the middle of a long list.
func JoinIDs(ids []events.TaskID, separator string) string {
	const head, tail = 8, 2
	var names []string
	for i, id := range ids {
		switch {
		case i < head || i >= len(ids)-tail || len(ids) == head+tail+1:
			names = append(names, id.String())
		case i == head:
			names = append(names, fmt.Sprintf("(%d more)", len(ids)-head-tail))
		}
	}
	return strings.Join(names, separator)
}
