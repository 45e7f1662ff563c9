package projections

import (
	"cmp"
	"iter"
	"math"
	"strconv"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// Run is a process that the ledger knows of. It is shared: never change one.
type Run struct {
	ID      events.RunID     `json:"id"`
	List    string           `json:"list"`
	Task    events.TaskID    `json:"task,omitempty"`
	Agent   string           `json:"agent"`
	User    string           `json:"user,omitempty"`
	Command []string         `json:"command"`
	Status  events.RunStatus `json:"status"`
	// ExitCode is 128 plus the signal's number if a signal ended the process.
	ExitCode *int `json:"exitCode,omitempty"`
	// PID is zero until the supervisor has first reported.
	PID        int    `json:"pid"`
	OutputFile string `json:"outputFile"`
	// OutputSize is recorded when the run ends.
	OutputSize int64          `json:"outputSize,omitempty"`
	Origin     *events.Origin `json:"origin,omitempty"`
	// Attempt is the token of the claim for which a worker made this run.
	Attempt uint64 `json:"attempt,omitempty"`
	// Role is set on a worker's own runs, such as checks, and not on its command's.
	Role      events.Role     `json:"role,omitempty"`
	Lease     events.Duration `json:"lease,omitempty"`
	Seq       uint64          `json:"seq"`   // of its start
	Token     uint64          `json:"token"` // of its lease
	StartedAt events.Time     `json:"startedAt"`
	EndedAt   events.Time     `json:"endedAt,omitempty"`
	StoppedBy string          `json:"stoppedBy,omitempty"` // who asked it to stop
	// Usage is set once the run of an agent host has ended.
	Usage *events.Usage `json:"usage,omitempty"`
}

// Passed reports whether the run exited by itself, with code 0.
func (r *Run) Passed() bool {
	return r.Status == events.Exited && r.ExitCode != nil && *r.ExitCode == 0
}

// Fate says how the run stands, as a phrase that follows its name: "exited with
// code 2".
func (r *Run) Fate() string {
	switch {
	case r.Status == events.Running:
		return "is running"
	case r.Status == events.Exited && r.ExitCode != nil:
		return "exited with code " + strconv.Itoa(*r.ExitCode)
	case r.Status == events.Stopped && r.StoppedBy != "":
		return "was stopped by " + r.StoppedBy
	}
	return "was " + string(r.Status)
}

type runs struct {
	byID    btree.Map[events.RunID, *Run]
	running btree.Map[events.RunID, *Run]
	byTask  btree.Map[uint64, *Run]
	agents  btree.Map[string, struct{}]
}

func (r runs) fork() runs {
	return runs{forkMap(r.byID), forkMap(r.running), forkMap(r.byTask), forkMap(r.agents)}
}

func runKey(task events.TaskID, run events.RunID) uint64 { return uint64(task)<<32 | uint64(run) }

func (r *runs) put(run *Run) {
	if _, existed := r.byID.Set(run.ID, run); !existed {
		r.agents.Set(run.Agent, struct{}{})
	}
	if run.Task != 0 {
		r.byTask.Set(runKey(run.Task, run.ID), run)
	}
	if run.Status == events.Running {
		r.running.Set(run.ID, run)
	} else {
		r.running.Delete(run.ID)
	}
}

// Run returns the run with that ID, or nil.
func (l *List) Run(id events.RunID) *Run {
	run, _ := l.runs.byID.Get(id)
	return run
}

// Runs yields every run, by ID.
func (l *List) Runs() iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		l.runs.byID.Scan(func(_ events.RunID, run *Run) bool { return yield(run) })
	}
}

// RunsFrom yields the run with that ID and all earlier ones, newest first.
func (l *List) RunsFrom(id events.RunID) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		l.runs.byID.Descend(id, func(_ events.RunID, run *Run) bool { return yield(run) })
	}
}

// Running yields the runs that have not ended, newest first.
func (l *List) Running() iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		l.runs.running.Reverse(func(_ events.RunID, run *Run) bool { return yield(run) })
	}
}

// RunsOf yields a task's runs, newest first.
func (l *List) RunsOf(task events.TaskID) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		l.runs.byTask.Descend(
			runKey(task, math.MaxUint32),
			func(_ uint64, run *Run) bool { return run.Task == task && yield(run) },
		)
	}
}

// LastAttemptRun returns the newest run that a worker made for a task, or nil.
func (l *List) LastAttemptRun(task events.TaskID) *Run {
	for run := range l.RunsOf(task) {
		if run.Attempt != 0 {
			return run
		}
	}
	return nil
}

// HasRun reports whether an agent has ever started a run in the list.
func (l *List) HasRun(agent string) bool {
	_, ok := l.runs.agents.Get(agent)
	return ok
}

func (l *List) applyRun(e *events.Event) {
	change := func(id events.RunID, edit func(*Run)) {
		if current := l.Run(id); current != nil {
			run := *current
			edit(&run)
			l.runs.put(&run)
		}
	}
	switch data := e.Data.(type) {
	case *events.Started:
		l.LastRun = max(l.LastRun, data.Run)
		l.runs.put(&Run{
			ID: data.Run, List: l.Name, Task: e.Task, Agent: e.Actor, User: e.User, Command: data.Command,
			Status: events.Running, OutputFile: data.OutputFile, Origin: data.Origin, Attempt: data.Attempt,
			Role: data.Role, Lease: data.Lease, Seq: e.Seq, Token: e.Seq, StartedAt: e.StoredAt(),
		})
	case *events.Confirmed:
		change(data.Run, func(run *Run) {
			run.Status, run.PID, run.Lease, run.Token, run.EndedAt = events.Running, data.PID, data.Lease, e.Seq, 0
		})
	case *events.StopRequested:
		change(data.Run, func(run *Run) { run.StoppedBy = e.Actor })
	case *events.Ended:
		change(data.Run, func(run *Run) {
			run.Status, run.ExitCode, run.OutputSize = data.Status, data.ExitCode, data.OutputSize
			run.EndedAt = e.StoredAt()
			run.PID, run.Usage = cmp.Or(data.PID, run.PID), data.Usage
		})
	}
}
