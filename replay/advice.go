package replay

import (
	"fmt"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/projections"
)

// adviser says what to do about the tasks of one list.
type adviser struct {
	view View
	list *projections.List
}

// remedy makes a command line that works where the question was asked. Users'
// text among args must be quoted for a shell.
func (a adviser) remedy(advice, format string, args ...any) Remedy {
	command := "taskledger "
	if a.list.Name != "default" || a.view.ListName != "default" {
		command += "--list " + a.list.Name + " "
	}
	return Remedy{Advice: advice + ".", Command: command + fmt.Sprintf(format, args...)}
}

func (a adviser) lookInto(task *projections.Task) Remedy {
	return a.remedy("See what came of it", "why %s", task.ID)
}

func (a adviser) answer(question *projections.Task) Remedy {
	if commands.AsksApproval(question.Labels) {
		return a.remedy("Approve it, or use --reject", "answer %s --approve", question.ID)
	}
	return a.remedy("Answer the question", "answer %s TEXT", question.ID)
}

// redoOf gives the newest task that does this one again, or nil.
func (a adviser) redoOf(task *projections.Task) *projections.Task {
	id, _ := a.view.library.read(a.list.Name).redos.Get(task.ID)
	return a.list.Task(id)
}

// next is the step that moves a task on from where it stands now.
func (a adviser) next(task *projections.Task) Remedy {
	id, obstacle, pause := task.ID.String(), task.Obstacle(a.view.Now), a.list.Pause(task, a.view.Now)
	paused := a.list.Task(pause.Task)
	switch {
	case task.Status == projections.Deleted:
		return a.remedy("If the work is still needed, make a new task from "+id, "redo %s", id)
	case task.Status == projections.Completed:
		return a.remedy("If the work is not really done, make a new task from "+id, "redo %s", id)
	case task.Status == projections.InProgress && task.Owner == a.view.Agent:
		return a.remedy("Finish "+id+", or give it back if nobody is working on it", "release %s", id)
	case task.Status == projections.InProgress:
		return a.remedy(
			"If "+someone(task.Owner)+" is no longer working on "+id+", take it back",
			"release %s --force",
			id,
		)
	case obstacle == projections.Importing:
		return a.remedy("If the import was cut short, run it again", "import PATH")
	case pause.Kind == projections.Held && unanswered(paused):
		return a.answer(paused)
	case pause.Kind == projections.Held && paused.Failures > 0:
		return a.remedy("Mend what made the attempts fail, then lift the hold", "update %s --unhold", paused.ID)
	case pause.Kind == projections.Held:
		return a.remedy("When "+paused.ID.String()+" may start, lift its hold", "update %s --unhold", paused.ID)
	case pause.Kind == projections.Delayed:
		return a.remedy("Wait, or let "+paused.ID.String()+" start now", "update %s --not-before ''", paused.ID)
	case obstacle == projections.Waiting:
		return a.remedy("See what "+id+" waits for", "why %s", id)
	case task.HasSavedWork():
		return a.remedy("Start its worker again, which goes on from the saved work. See where that is", "get %s", id)
	case task.Interrupted:
		return a.remedy("Take "+id+" up again, and build on what "+task.Owner+" left", "claim %s", id)
	case task.Owner != "" && task.Owner != a.view.Agent:
		return a.remedy("Leave "+id+" to "+task.Owner+", or give it back to the pool", "release %s --force", id)
	case a.list.LastAttemptRun(task.ID) != nil:
		// A claim would give it to the caller, and the ledger does not know the worker's flags.
		return a.remedy("Start its worker again, unless one is still at work. See who is", "agents")
	}
	return a.remedy("Start "+id, "claim %s", id)
}

func unanswered(task *projections.Task) bool {
	return task.Held && commands.IsQuestion(task)
}

// RewriteCommands lets a client add the flags that lead to its ledger.
func (f *Findings) RewriteCommands(rewrite func(string) string) { rewriteAll(f.Incidents, rewrite) }

// RewriteCommands lets a client add the flags that lead to its ledger.
func (d *Digest) RewriteCommands(rewrite func(string) string) { rewriteAll(d.NeedsYou, rewrite) }

// RewriteCommands lets a client add the flags that lead to its ledger.
func (s *Story) RewriteCommands(rewrite func(string) string) {
	old := s.Next.Command
	s.Next.Command = rewrite(old)
	// The summary ends with the command, and users' text before it may look the same.
	if at := strings.LastIndex(s.Summary, old); at >= 0 {
		s.Summary = s.Summary[:at] + s.Next.Command + s.Summary[at+len(old):]
	}
}

func rewriteAll(incidents []Incident, rewrite func(string) string) {
	for i := range incidents {
		incidents[i].Command = rewrite(incidents[i].Command)
	}
}
