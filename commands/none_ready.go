package commands

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/projections"
)

// maxExplained is how many of the ready tasks, and of the others, a refusal
// looks at, so that its cost does not depend on the list's size.
const maxExplained = 50

// errNoneReady counts the open tasks by what keeps each from the claimer.
func (c Claim) errNoneReady(list *projections.List, actor string) error {
	counts := list.Counts()
	err := NoneReady.Errorf("no task is ready for you in the list %s: ", list.Name)
	if counts.Pending+counts.InProgress == 0 {
		err.Message += "it has no open task"
		return err.WithFacts(refusal.Facts{Kind: refusal.NothingLeft})
	}
	var causes []string
	var advice refusal.Facts
	tasks := map[string]int{}
	count := func(cause string, n int, facts refusal.Facts) {
		if n == 0 {
			return
		}
		if tasks[cause] == 0 {
			causes = append(causes, cause)
		}
		tasks[cause] += n
		// Waiting is the best advice if it can help at all.
		if advice.Kind == "" || facts.Kind == refusal.NothingYet {
			advice = facts
		}
	}
	count("in progress", counts.InProgress, refusal.Facts{Kind: refusal.NothingYet})
	unexplained := counts.Pending
	for _, pending := range []iter.Seq[*projections.Task]{list.Ready(), list.Blocked()} {
		enough := unexplained - maxExplained
		for task := range pending {
			cause, facts := c.whyPassedOver(list, task, actor)
			count(cause, 1, facts)
			unexplained--
			if unexplained == enough {
				break
			}
		}
	}
	count("more", unexplained, refusal.Facts{})
	for i, cause := range causes {
		causes[i] = fmt.Sprint(tasks[cause], " ", cause)
	}
	err.Message += strings.Join(causes, ", ")
	advice.Kind = cmp.Or(advice.Kind, refusal.OnlyBlocked)
	return err.WithFacts(advice)
}

// whyPassedOver says why Next did not take a pending task. The facts are empty
// if nothing can be done about this task itself.
func (c Claim) whyPassedOver(list *projections.List, task *projections.Task, actor string) (string, refusal.Facts) {
	wait := refusal.Facts{Kind: refusal.NothingYet}
	switch obstacle := task.Obstacle(list.Time); {
	case obstacle == projections.Importing:
		return "being imported", wait
	case obstacle == projections.Held && IsQuestion(task):
		asked := refusal.Facts{Kind: refusal.OnlyQuestions, Paused: task.ID, Approval: AsksApproval(task.Labels)}
		return "waiting for an answer", asked
	case obstacle == projections.Held:
		return "held", refusal.Facts{Kind: refusal.OnlyHeld, Paused: task.ID}
	case obstacle == projections.Waiting:
		return "blocked by other tasks", refusal.Facts{}
	case task.Owner != "" && task.Owner != cmp.Or(c.Owner, actor):
		return "assigned to others", refusal.Facts{Kind: refusal.OnlyAssigned}
	case obstacle == projections.Delayed:
		return "not yet due", wait
	case c.Label != "" && !slices.Contains(task.Labels, c.Label):
		return fmt.Sprintf("without the label %.80q", c.Label), refusal.Facts{Kind: refusal.OnlyOtherLabels}
	}
	return "still being planned", wait
}
