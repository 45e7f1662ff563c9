// Package hint words the next step after a refusal for someone at a shell. This is the
// hint of an error's JSON on every way out, and the one that is stored with a kept result.
package hint

import (
	"fmt"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
)

// The next steps after failures that are no refusals.
const (
	Damaged     = "Use a backup, or run `taskledger repair` to salvage what is left of a ledger."
	Unexplained = "Try again, or run `taskledger doctor`."
)

const seeRuns = "See the runs with `taskledger runs`."

// For gives the next step that follows from a refusal's facts.
func For(f *refusal.Facts) string {
	switch f.Kind {
	case refusal.NoTask:
		return "See the tasks with `taskledger list`, and other lists with `taskledger lists`."
	case refusal.ReservedID:
		return "An import or a restore passed over it, or it was lost to damage: " +
			"see `taskledger history --type reserved,repaired`."
	case refusal.NotYetCreated:
		return fmt.Sprintf("See when it was created with `taskledger history %s`.", f.Task)
	case refusal.Deleted:
		return fmt.Sprintf("Make a new task from it with `taskledger redo %s`.", f.Task)
	case refusal.Completed:
		return fmt.Sprintf("To do the work again, make a new task with `taskledger redo %s`.", f.Task)
	case refusal.Changed:
		return fmt.Sprintf("Read it again with `taskledger get %s`, then repeat the change if it still holds.",
			f.Task)
	case refusal.HasSubtasks:
		return fmt.Sprintf("Finish or move them, or delete them too with `taskledger delete %s --cascade`.", f.Task)
	case refusal.HoldsSecret:
		return "Leave it out: a command can read it from an environment variable. " +
			"If it is no secret, use --allow-secrets."
	case refusal.NotAQuestion:
		return fmt.Sprintf("See the questions with `taskledger list --label question`, "+
			"or finish this with `taskledger complete %s`.", f.Task)
	case refusal.QuestionStaysHeld:
		if f.Approval {
			return "Answer it with " + Answer(f.Task, true) + "."
		}
		return "Answer it with " + Answer(f.Task, false) + ", or also remove its label to make it ordinary work."

	case refusal.Importing:
		return "Wait for the import, or run it again if it was interrupted."
	case refusal.Waiting:
		return "Finish those first, or take a ready task with `taskledger claim`."
	case refusal.Question:
		return "Answer it with " + Answer(f.Paused, f.Approval) + "."
	case refusal.Held:
		return fmt.Sprintf("Lift the hold with `taskledger update %s --unhold`.", f.Paused)
	case refusal.Delayed:
		return fmt.Sprintf("Wait, or clear the time with `taskledger update %s --not-before ''`.", f.Paused)

	case refusal.Assigned:
		return "Take another task with `taskledger claim`."
	case refusal.InProgress:
		return "If you started it yourself, carry on with it. Take another task with `taskledger claim`."
	case refusal.StartedElsewhere:
		return "Take another task."
	case refusal.OtherOwner:
		return "If that is you, use the tool that claimed it, or --agent. " +
			"Otherwise leave it, or use --force, which is recorded."
	case refusal.OtherConnection:
		return "Leave it to them, or finish it where it was claimed."
	case refusal.OtherToken:
		return "Leave it to them, or have an admin use --force."
	case refusal.UnknownToken:
		return "Get one from whoever runs the server: `taskledger token create NAME`."
	case refusal.NotThisRole:
		return "Ask an admin to do it, or for a token of another role."
	case refusal.ClaimEnded:
		return "Stop working on it. If it is pending, claim it again to go on."

	case refusal.OneTaskOnly:
		return "Complete that task or give it back, and then stop. Other tasks get a run of their own."
	case refusal.NotYoursToDelete:
		return "If it is not needed, say so in a note or in your result."
	case refusal.ForAPerson:
		return "Leave it open. What waits for it goes on once a person has answered."

	case refusal.NothingLeft:
		return "Nothing is left to do."
	case refusal.NothingYet:
		return "Wait for one with `taskledger claim --wait 10m`."
	case refusal.OnlyQuestions:
		return "A person can give one with " + Answer(f.Paused, f.Approval) + "."
	case refusal.OnlyHeld:
		return fmt.Sprintf("Lift a hold with `taskledger update %s --unhold`.", f.Paused)
	case refusal.OnlyAssigned:
		return "See whose they are with `taskledger list --ready`."
	case refusal.OnlyOtherLabels:
		return "Leave --label out to take one of those."
	case refusal.OnlyBlocked:
		return "See them with `taskledger list --blocked`."

	case refusal.NoProof:
		return fmt.Sprintf("Run `%s`, then complete the task.", ProofLine(f.List, f.Task, f.Command))
	case refusal.ProofNeedsClaim:
		return fmt.Sprintf("Claim the task, run `%s`, then complete it.", ProofLine(f.List, f.Task, f.Command))
	case refusal.ProofElsewhere:
		return proofElsewhere(f)

	case refusal.NoRun:
		return seeRuns
	case refusal.NothingToStop:
		return nothingToStop(f)
	case refusal.RunOrTask:
		return fmt.Sprintf("Use `taskledger stop %s` or `taskledger stop %s`.", f.Run, f.Task)
	case refusal.RunEnded:
		return fmt.Sprintf("See what it wrote with `taskledger output %s`.", f.Run)
	case refusal.OthersRun:
		return "Leave it to its owner, or override that with --force, which is recorded."
	case refusal.NotSupervisor:
		return fmt.Sprintf("Only its supervisor reports on a run. End it with `taskledger stop %s --force`.", f.Run)

	case refusal.NoSchedule:
		return "See them with `taskledger schedule list`."
	case refusal.ScheduleElsewhere:
		return fmt.Sprintf("Add --list %s.", f.List)
	case refusal.ExpiresTooSoon:
		return "Give a later --expires."

	case refusal.NoEvent:
		return "Find the seq with `taskledger history`."
	case refusal.NoIncident:
		return "Give the event that `taskledger incidents --open` names. A stalled task's changes with each event."
	case refusal.BeforeImport:
		return "Use a seq from `taskledger history`, or a time after the import."
	case refusal.NotAnExport:
		return "Give what `taskledger export` wrote, neither compressed nor reformatted. " +
			"For another tool's file, use `taskledger import`."
	}
	return ""
}

func nothingToStop(f *refusal.Facts) string {
	if f.Run == 0 {
		return seeRuns
	}
	return fmt.Sprintf("A bare number is a task. For the run, use `taskledger stop %s`.", f.Run)
}

func proofElsewhere(f *refusal.Facts) string {
	step := fmt.Sprintf("Run `%s` in %s, then complete the task.", ProofLine(f.List, f.Task, f.Command), f.WorkIn)
	if f.Claim == 0 {
		return step
	}
	return step + fmt.Sprintf(
		" If the work has moved to %s, complete it there with `taskledger complete %s --claim %d`.",
		f.MayMoveTo,
		qualified(f.List, f.Task),
		f.Claim,
	)
}

// ProofLine is what to type so that a task's required command counts as its proof.
func ProofLine(list string, task events.TaskID, command string) string {
	return "taskledger run --task " + qualified(list, task) + " -- " + command
}

// qualified names a task on a command line.
func qualified(list string, task events.TaskID) string {
	if list == "default" {
		return task.String()
	}
	return task.String() + " --list " + list
}

// Answer gives the command that answers a question, to stand in a sentence.
func Answer(question events.TaskID, approval bool) string {
	if approval {
		return fmt.Sprintf("`taskledger answer %s --approve`, or --reject", question)
	}
	return fmt.Sprintf("`taskledger answer %s TEXT`", question)
}
