package commands

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// RunLease is how long a supervisor may stay silent before its run is lost.
const RunLease = 5 * time.Second

// lastWordsTime is how long a model may go on once it has given its task back. Its host
// reports the cost of a run only at its end.
const lastWordsTime = time.Minute

// maxPath bounds a folder's path, in characters.
const maxPath = 4096

// StartRun records a command that the caller is about to start and supervise.
type StartRun struct {
	Task    projections.Ref `json:"task,omitempty"`
	Command []string        `json:"command"`
	// OutputDir ends in a path separator. The output's file, named by OutputName,
	// lies in it.
	OutputDir string `json:"outputDir,omitempty"`
	// Claim is the token of the caller's claim on the task, if it has one.
	Claim uint64 `json:"claim,omitempty"`
	// Attempt says that a worker runs the command for that claim, and renews it.
	Attempt bool `json:"attempt,omitempty"`
	// Role marks a run of the attempt that is not its command.
	Role events.Role `json:"role,omitempty"`
}

// OutputName is the name of a run's output file.
func OutputName(id events.RunID) string { return id.String() + ".log" }

// Decide implements Command.
func (c StartRun) Decide(d *Draft) error {
	var check checker
	check.required("command", check.text("command", strings.Join(c.Command, " ")))
	if !slices.Contains([]events.Role{"", events.RolePrepare, events.RoleCheck, events.RoleProof}, c.Role) {
		check.fail(Invalid.Errorf("%.80q is not a run's role", string(c.Role)).WithHint("Use prepare, check or proof."))
	}
	check.line("output folder", c.OutputDir, maxPath)
	if check.err != nil {
		return check.err
	}
	started := &events.Started{
		Run:     d.List().LastRun + 1,
		Command: c.Command,
		Lease:   events.Duration(RunLease),
		Origin:  d.Origin,
	}
	if c.OutputDir != "" {
		started.OutputFile = c.OutputDir + OutputName(started.Run)
	}
	if c.Task == "" {
		d.Emit(0, started)
		return nil
	}
	task, err := d.findLive(c.Task)
	if err != nil {
		return err
	}
	// A run of an earlier holder must not pass for the next one's proof.
	if (Authority{Claim: c.Claim}).late(task) {
		return errClaimLost(task, c.Claim, false)
	}
	if err := d.checkSameUser(task); err != nil && c.Claim != 0 {
		return err
	}
	if c.Attempt {
		started.Attempt, started.Role, d.Renewed = c.Claim, c.Role, append(d.Renewed, c.Claim)
	}
	d.Emit(task.ID, started)
	return nil
}

// Reply gives the run.
func (StartRun) Reply(o Outcome) (*projections.Run, error) {
	return o.List.Run(o.Events[0].Data.(*events.Started).Run), nil
}

// RenewRun is a supervisor's heartbeat. It also renews the claim of an attempt.
type RenewRun struct {
	Run events.RunID `json:"run"`
	PID int          `json:"pid"`
}

// Renewal tells a supervisor how its run stands.
type Renewal struct {
	// StoppedBy, if set, has asked the supervisor to end the run.
	StoppedBy string `json:"stoppedBy,omitempty"`
	// Claim is, for an attempt, in_progress while its claim lasts and completed if
	// the claim ended that way. It is pending for a while after a model has given its
	// task back, and otherwise empty once the claim is lost.
	Claim projections.Status `json:"claim,omitempty"`
}

// Decide implements Command.
func (c RenewRun) Decide(d *Draft) error {
	run, err := d.OwnRun(d.List(), c.Run)
	switch {
	case err != nil:
		return err
	case run.Status == events.Lost, run.Status == events.Running && run.PID == 0 && c.PID != 0:
		d.Emit(run.Task, &events.Confirmed{Run: run.ID, PID: c.PID, Lease: run.Lease})
	case run.Status != events.Running:
		return errNotRunning(run)
	}
	d.Renewed = append(d.Renewed, run.Token, run.Attempt)
	return nil
}

// Reply says whether the run may go on.
func (c RenewRun) Reply(o Outcome) (Renewal, error) {
	run := o.List.Run(c.Run)
	renewal := Renewal{StoppedBy: run.StoppedBy}
	switch task := o.List.Task(run.Task); {
	case run.Attempt == 0, task.Status == projections.Deleted:
	case task.Token == run.Attempt:
		renewal.Claim = task.Status
	case task.Attempts.GaveBack == run.Attempt && o.Now.Sub(task.Attempts.GaveBackAt).Abs() < lastWordsTime:
		renewal.Claim = projections.Pending
	}
	return renewal, nil
}

// EndRun records how a run's process ended, even after it was taken for lost.
type EndRun struct {
	Run      events.RunID `json:"run"`
	PID      int          `json:"pid,omitempty"`
	ExitCode int          `json:"exitCode"`
	// Stopped says that the supervisor ended the process.
	Stopped    bool          `json:"stopped,omitempty"`
	OutputSize int64         `json:"outputSize,omitempty"`
	Usage      *events.Usage `json:"usage,omitempty"`
}

// Decide implements Command.
func (c EndRun) Decide(d *Draft) error {
	run, err := d.OwnRun(d.List(), c.Run)
	if err != nil {
		return err
	}
	ended := &events.Ended{
		Run:        run.ID,
		Status:     events.Exited,
		PID:        c.PID,
		ExitCode:   &c.ExitCode,
		OutputSize: max(c.OutputSize, 0),
	}
	ended.Usage, err = checkUsage(c.Usage)
	if err != nil {
		return err
	}
	if c.Stopped {
		ended.Status = events.Stopped
	}
	switch {
	case run.Status == events.Running, run.Status == events.Lost:
		d.Emit(run.Task, ended)
	case run.Status != ended.Status, run.ExitCode == nil, *run.ExitCode != c.ExitCode:
		return errNotRunning(run)
	}
	return nil
}

// maxUsage bounds a run's tokens and its cost, so that their sums are still numbers.
const maxUsage = 1e12

func checkUsage(given *events.Usage) (*events.Usage, error) {
	if given == nil {
		return nil, nil
	}
	var check checker
	usage := *given
	usage.Session = check.line("session", usage.Session, events.MaxName)
	usage.Resume = check.line("resume line", usage.Resume, 3*maxPath)
	tokensFit := min(usage.InputTokens, usage.OutputTokens) >= 0 &&
		max(usage.InputTokens, usage.OutputTokens) <= maxUsage
	if costFits := usage.CostUSD >= 0 && usage.CostUSD <= maxUsage; !tokensFit || !costFits {
		check.fail(Invalid.Errorf("a run's usage is negative or beyond belief").
			WithHint("Give zero for what is not known."))
	}
	return &usage, check.err
}

// Reply gives the run.
func (c EndRun) Reply(o Outcome) (*projections.Run, error) { return o.List.Run(c.Run), nil }

// OwnRun returns a run if the caller started it, or a refusal.
func (e Env) OwnRun(list *projections.List, id events.RunID) (*projections.Run, error) {
	run := list.Run(id)
	switch {
	case run == nil:
		return nil, errNoRun(list, id)
	case run.Agent != e.Actor:
		return nil, NotOwner.Errorf("%s belongs to %s, not to %s", id, run.Agent, e.Actor).
			WithFacts(refusal.Facts{Kind: refusal.NotSupervisor, Run: id, Holder: run.Agent})
	}
	return run, e.checkRunsUser(run)
}

// FindRun returns the run that ref names (run_003 or 3), or the latest run of the
// task that it names (task_003 or an external ID), or a refusal. A worker's own runs,
// such as checks, stand for a task only if it has no other.
func FindRun(list *projections.List, ref projections.Ref) (*projections.Run, error) {
	if id, ok := events.ParseRunID(strings.TrimSpace(string(ref))); ok {
		if run := list.Run(id); run != nil {
			return run, nil
		}
		if task := list.Find(ref); task != nil {
			return nil, NotFound.Errorf(
				"there is no %s in the list %s; for a task's latest run, write %s", id, list.Name, task.ID,
			).
				WithFacts(refusal.Facts{Kind: refusal.NoRun})
		}
		return nil, errNoRun(list, id)
	}
	task := list.Find(ref)
	if task == nil {
		return nil, NotFound.Errorf("there is no run or task %.80q in the list %s", string(ref), list.Name).
			WithFacts(refusal.Facts{Kind: refusal.NoRun})
	}
	var latest *projections.Run
	for run := range list.RunsOf(task.ID) {
		if run.Role == "" {
			return run, nil
		}
		latest = cmp.Or(latest, run)
	}
	if latest == nil {
		return nil, NotFound.Errorf("%s has had no run", task.ID).WithFacts(refusal.Facts{Kind: refusal.NoRun})
	}
	return latest, nil
}

func errNoRun(list *projections.List, id events.RunID) error {
	return NotFound.Errorf("there is no %s in the list %s", id, list.Name).WithFacts(refusal.Facts{Kind: refusal.NoRun})
}

func errNotRunning(run *projections.Run) error {
	return NotRunning.Errorf("%s has ended: it %s", run.ID, run.Fate()).
		WithFacts(refusal.Facts{Kind: refusal.RunEnded, Run: run.ID})
}
