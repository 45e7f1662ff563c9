package replay

import (
	"fmt"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
)

// standing is a phrase that follows a task's name: "is on hold".
func (n *narrator) standing(task *projections.Task) string {
	obstacle, pause := task.Obstacle(n.view.Now), n.list.Pause(task, n.view.Now)
	switch {
	case task.Status == projections.Completed && task.Owner != "":
		return "was completed by " + task.Owner
	case !task.Status.Open():
		return "was " + task.Status.String()
	case task.Status == projections.InProgress:
		return fmt.Sprintf(
			"is in progress under %s, and had its last event %s ago",
			someone(task.Owner),
			phrase.Span(n.view.Now.Sub(task.UpdatedAt)),
		)
	case obstacle == projections.Importing:
		return "belongs to an import that has not finished"
	case unanswered(task):
		return "is a question that nobody has answered yet"
	case obstacle == projections.Held && task.Failures > 0:
		return "is on hold after " + phrase.Count(int(task.Failures), "failed attempt")
	case obstacle == projections.Held:
		return "is on hold"
	case pause.Task == task.ID:
		return "is not to start before " + n.clock(pause.Until)
	case pause.Kind != "":
		return fmt.Sprintf("is part of %s, which %s", pause.Task, n.standing(n.list.Task(pause.Task)))
	case obstacle == projections.Waiting:
		return "is blocked"
	case task.HasSavedWork():
		return "has saved work, which a worker has yet to check and land"
	case task.Interrupted && len(n.view.library.read(n.list.Name).about(task.ID, Abandoned)) > 0:
		return "was abandoned, and is kept for " + task.Owner
	case task.Interrupted:
		return "was interrupted, and is kept for " + task.Owner
	case task.Owner != "":
		return "is ready, and assigned to " + task.Owner
	}
	return "is ready, and nobody has it"
}

// waits tells what a task waits for, and returns the tasks at the ends of
// those chains.
func (n *narrator) waits(task *projections.Task) (ends []*projections.Task) {
	direct := n.list.WaitingOn(task)
	for _, id := range direct[:min(len(direct), storyChains)] {
		first, chain := n.list.Task(id), n.chainFrom(id)
		end, role := n.list.Task(chain[len(chain)-1]), "It waits for"
		if first.Parent == task.ID {
			role = "It waits for its subtask"
		} else if !n.list.Linked(task.ID, id) {
			role = "Through its parent " + task.Parent.String() + ", it waits for"
		}
		switch len(chain) {
		case 1:
			n.say("%s %s, which %s.", role, title(first), n.standing(first))
		case 2:
			n.say("%s %s, and that for %s, which %s.", role, title(first), title(end), n.standing(end))
		default:
			n.say(
				"%s %s, and so for a chain of %d tasks: %s.",
				role,
				title(first),
				len(chain),
				commands.JoinIDs(chain, " → "),
			)
			n.detail("At its end, %s %s.", title(end), n.standing(end))
		}
		ends = append(ends, end)
	}
	if more := len(direct) - storyChains; more > 0 {
		n.say(
			"It also waits for %s: %s.",
			phrase.Count(more, "more task"),
			commands.JoinIDs(direct[storyChains:], ", "),
		)
	}
	return ends
}

// chainFrom follows what a task waits for, down to one that somebody can act
// on. Only a forged log has a cycle, which the list's size cuts short.
func (n *narrator) chainFrom(id events.TaskID) (chain []events.TaskID) {
	for task := n.list.Task(id); task != nil && len(chain) < int(n.list.LastTask); task = n.firstAwaited(task) {
		chain = append(chain, task.ID)
	}
	return chain
}

func (n *narrator) firstAwaited(task *projections.Task) *projections.Task {
	if task.Held {
		return nil
	}
	// WaitingOn gives the same, but walks up the whole tree at each step.
	for blocker := range n.list.BlockedBy(task.ID) {
		if blocker.Status.Open() {
			return blocker
		}
	}
	for child := range n.list.Children(task.ID) {
		if child.Status.Open() {
			return child
		}
	}
	if inherited := n.list.WaitingOn(task); len(inherited) > 0 {
		return n.list.Task(inherited[0])
	}
	return nil
}

func (n *narrator) proof(task *projections.Task) {
	switch {
	case task.Requires == "" || task.Status == projections.Deleted:
	case task.Status == projections.Completed:
		n.say("Its proof, `%s`, had to pass for that.", task.Requires)
	default:
		n.say("It cannot be completed until `%s` has passed under its claim.", task.Requires)
	}
}
