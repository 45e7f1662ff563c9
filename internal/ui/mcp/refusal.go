package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// nextStep words what a model can do about a failure, in terms of its tools.
func (c *connection) nextStep(failure *commands.Error) string {
	switch {
	case failure.Facts != nil && c.worker != nil:
		return cmp.Or(c.workersStep(failure.Facts), toolStep(failure.Facts), failure.Hint)
	case failure.Facts != nil:
		return cmp.Or(toolStep(failure.Facts), failure.Hint)
	case failure.Code == commands.Unavailable:
		// No rule refused, so there are no facts, and a model has no request ID to repeat.
		return "Try again shortly. If a change may have happened, check with TaskList or TaskGet before you repeat it."
	}
	return failure.Hint
}

// toolStep is empty where the shell's hint suits a model too, as when a proof has to be run.
func toolStep(facts *refusal.Facts) string {
	const orAnother = " Or take a ready task with TaskClaim."
	switch facts.Kind {
	case refusal.NoTask, refusal.ReservedID, refusal.NotYetCreated:
		return "See what exists with TaskList, and check the spelling."
	case refusal.Deleted:
		return "If the work is still needed, make a new task with TaskCreate."
	case refusal.Completed:
		return "A completed task is never reopened. For further work, make a new one with TaskCreate."
	case refusal.Changed:
		return "Nothing was changed. Merge your change with the task as it is now, and call TaskUpdate again."
	case refusal.HasSubtasks:
		return "Complete, move or delete its subtasks first."
	case refusal.Waiting:
		return "Finish the tasks that it waits for first." + orAnother
	case refusal.Held:
		return fmt.Sprintf("The hold on %s is for a person to lift.", facts.Paused) + orAnother
	case refusal.Question, refusal.QuestionStaysHeld:
		return fmt.Sprintf("%s is for a person to answer.", cmp.Or(facts.Paused, facts.Task)) + orAnother
	case refusal.Delayed, refusal.Importing:
		return "Come back to it later." + orAnother
	case refusal.Assigned:
		return fmt.Sprintf("If %s is a name of yours, give it as owner. Otherwise take another task with TaskClaim.",
			facts.Holder)
	case refusal.InProgress:
		return "If you started it with these tools, carry on. Otherwise take another task with TaskClaim."
	case refusal.StartedElsewhere:
		return "Take another task with TaskClaim."
	case refusal.OtherOwner, refusal.OtherConnection:
		return "If you claimed it in a shell, go on there. Otherwise leave it to its owner: " +
			"you can still add a note with TaskUpdate, or take another task with TaskClaim."
	case refusal.OtherToken:
		return "Leave it to its owner. You can still add a note with TaskUpdate."
	case refusal.UnknownToken:
		return "Stop, and tell the user that a new token is needed."
	case refusal.NotThisRole:
		return "That is for a person with more rights."
	case refusal.ClaimEnded:
		return "Stop working on it. If it is pending, start it again with TaskClaim and its taskId; " +
			"otherwise take another task."
	case refusal.NothingYet:
		return "Wait for one with TaskClaim and waitSeconds. TaskList shows what is left."
	case refusal.OnlyQuestions, refusal.OnlyHeld:
		return "A hold or a question is for a person. Wait with TaskClaim and waitSeconds. TaskList shows what is left."
	case refusal.OnlyAssigned, refusal.OnlyOtherLabels, refusal.OnlyBlocked:
		return "TaskList shows what is left. To wait for new work, call TaskClaim with waitSeconds."
	case refusal.NoRun, refusal.NothingToStop:
		return "`taskledger runs`, in a shell, lists the runs."
	case refusal.RunEnded:
		return "See what it wrote with TaskOutput."
	case refusal.RunOrTask:
		return fmt.Sprintf("Give %s or %s.", facts.Run, facts.Task)
	case refusal.OthersRun:
		return "Leave it running, or ask its owner to stop it."
	case refusal.NoSchedule, refusal.ScheduleElsewhere:
		return "See the schedules with CronList."
	case refusal.ExpiresTooSoon:
		return "Choose a time that comes before the schedule expires."
	}
	return ""
}

// explained is a refusal with more for the model to read.
type explained struct {
	error
	more string
}

func (e explained) Unwrap() error { return e.error }

// refusal begins with the code, and says what to do next.
func (c *connection) refusal(err error) string {
	refused := commands.AsError(err)
	e, _ := errors.AsType[explained](err)
	next := c.nextStep(refused)
	return strings.TrimSpace(fmt.Sprintf("%s: %s.\n%s\n\n%s",
		refused.Code, render.Cut(render.Line(refused.Message), 1000), render.Line(next), e.more))
}
