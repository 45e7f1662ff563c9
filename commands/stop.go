package commands

import (
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Stop asks supervisors to end their runs. Only a supervisor sends signals, so
// this works from any machine, and no PID is ever taken from the ledger.
type Stop struct {
	// Target is a run (run_003), a task (task_003 or 3) or an agent's name. A bare
	// number is refused while the run of that number is going for another task.
	Target projections.Ref `json:"target"`
	// Force stops another agent's runs. The event records it.
	Force bool `json:"force,omitempty"`
	// Shell is that of a caller which starts its runs under another name, as a model
	// does. If it started all the runs of the run or task named, they are stopped as by Force.
	Shell *Shell `json:"shell,omitempty"`
}

// Shell says under which name, and where, a caller's shell commands run.
type Shell struct {
	Agent    string `json:"agent"`
	Host     string `json:"host"`
	Worktree string `json:"worktree"`
}

// started reports whether a run can have come from the shell. The name alone cannot
// tell: it is the OS user's, which a person's workers and other worktrees' agents share.
func (s *Shell) started(run *projections.Run) bool {
	return run.Agent == s.Agent && run.Attempt == 0 &&
		run.Origin != nil && run.Origin.Host == s.Host && run.Origin.Worktree == s.Worktree
}

// forces reports whether the target's runs may be stopped whoever owns them.
func (c Stop) forces(runs []*projections.Run) bool {
	if c.Force || c.Shell == nil {
		return c.Force
	}
	name := strings.TrimSpace(string(c.Target))
	_, namesRun := events.ParseRunID(name)
	_, namesTask := events.ParseTaskID(name)
	foreign := func(run *projections.Run) bool { return !c.Shell.started(run) }
	return (namesRun || namesTask) && !slices.ContainsFunc(runs, foreign)
}

// Stopped holds the runs that a Stop is about, by ID.
type Stopped struct {
	Runs []*projections.Run `json:"runs"`
}

// Decide implements Command.
func (c Stop) Decide(d *Draft) error {
	runs, err := c.running(d.List())
	force := c.forces(runs)
	for _, run := range runs {
		otherUsers := d.checkRunsUser(run)
		if otherUsers != nil && !c.Force {
			return otherUsers
		}
		foreign := run.Agent != d.Actor || otherUsers != nil
		if foreign && !force {
			return NotOwner.Errorf("%s belongs to %s, not to %s", run.ID, run.Agent, d.Actor).
				WithFacts(refusal.Facts{Kind: refusal.OthersRun, Run: run.ID, Holder: run.Agent})
		}
		if run.StoppedBy == "" {
			d.Emit(run.Task, &events.StopRequested{Run: run.ID, Forced: foreign})
		}
	}
	return err
}

// Reply gives the runs, which may not have ended yet.
func (c Stop) Reply(o Outcome) (Stopped, error) {
	runs, err := c.running(o.List)
	if err == nil || len(o.Events) == 0 {
		return Stopped{runs}, err
	}
	// This is a retry, and the runs have ended since.
	for _, e := range o.Events {
		runs = append(runs, o.List.Run(e.Data.(*events.StopRequested).Run))
	}
	return Stopped{runs}, nil
}

// running gives the target's runs that have not ended, or a refusal if none.
func (c Stop) running(list *projections.List) ([]*projections.Run, error) {
	name := strings.TrimSpace(string(c.Target))
	runID, numbered := events.ParseRunID(name)
	_, namesTask := events.ParseTaskID(name)
	matches := func(run *projections.Run) bool { return run.Agent == name }
	switch task := list.Find(c.Target); {
	case name == "":
		return nil, Invalid.Errorf("nothing to stop was named").WithHint("Name a run, a task or an agent.")
	case numbered && !namesTask:
		run, err := FindRun(list, c.Target)
		if err != nil {
			return nil, err
		} else if run.Status != events.Running {
			return nil, errNotRunning(run)
		}
		return []*projections.Run{run}, nil
	case task != nil:
		name, matches = task.ID.String(), func(run *projections.Run) bool { return run.Task == task.ID }
	case !list.HasRun(name):
		return nil, NotFound.Errorf("%.80q is no run, task or agent with runs in the list %s", name, list.Name).
			WithFacts(refusal.Facts{Kind: refusal.NothingToStop, Run: runID})
	}
	runs := slices.DeleteFunc(slices.Collect(list.Running()), func(run *projections.Run) bool { return !matches(run) })
	slices.Reverse(runs)
	if len(runs) == 0 {
		return nil, NotRunning.Errorf("%s has no run going", name).
			WithFacts(refusal.Facts{Kind: refusal.NothingToStop, Run: runID})
	}
	// To `output`, the same number is a run.
	if run := list.Run(runID); run != nil && run.Status == events.Running && !matches(run) {
		return nil, Invalid.Errorf("%s could mean %s or %s, and both have processes going", c.Target, run.ID, name).
			WithFacts(refusal.Facts{Kind: refusal.RunOrTask, Run: run.ID, Task: runs[0].Task})
	}
	return runs, nil
}
