package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/fleet/landing"
	"github.com/taskledger/taskledger/internal/fleet/process"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/projections"
)

// failureTail is how many bytes of a failed run's output the next attempt is given.
const failureTail = 8 << 10

// dir is where a run of the attempt works.
func (a *attempt) dir(role events.Role) string {
	switch {
	case a.tree == nil:
		return a.client.Options().WorkDir
	case a.Host != nil && role == "":
		return a.tree.Path // a host edits nothing outside its folder
	}
	return a.tree.Dir()
}

// startRun records a run of the attempt, which also renews the claim.
func (a *attempt) startRun(command process.Program, role events.Role) (*client.Run, error) {
	start := commands.StartRun{
		Task: a.task.Ref(), Command: command.Words, Claim: a.task.Claim, Attempt: true, Role: role,
	}
	return a.client.StartRun(context.WithoutCancel(a.held), start, a.dir(role))
}

func (a *attempt) jobFor(run *client.Run, command process.Program, renewed time.Time) process.Job {
	var branch string
	if a.tree != nil {
		branch = a.tree.Branch
	}
	return process.Job{
		Program: command, Run: run, Dir: a.dir(run.Role), Lease: a.Claim.Lease.Std(), Renewed: renewed,
		Env: slices.Concat(a.env, []string{
			"PWD=" + a.dir(run.Role),
			envvar.Task.Is(a.task.ID.String()),
			envvar.Claim.Is(strconv.FormatUint(a.task.Claim, 10)),
			envvar.Branch.Is(branch),
			envvar.BlockerBranches.Is(strings.Join(slices.Sorted(maps.Values(a.blockerBranches)), " ")),
		}),
	}
}

// assignment is what the command reads on standard input.
type assignment struct {
	commands.Claimed
	Branch          string                   `json:"branch,omitempty"`
	BlockerBranches map[events.TaskID]string `json:"blockerBranches,omitempty"`
	Conflicts       []string                 `json:"conflicts,omitempty"`
}

func (a *attempt) input(ctx context.Context) []byte {
	given := assignment{Claimed: a.task, BlockerBranches: a.blockerBranches, Conflicts: a.conflicts}
	if a.tree != nil {
		given.Branch = a.tree.Branch
	}
	if run := a.task.FailedRun; run != 0 {
		// The reason is worth having without the output, which may be on another machine.
		end, _ := a.client.Output(ctx, client.Output{ID: projections.Ref(run.String()), Tail: failureTail})
		// A host's own output is for programs, and the reason has its last words.
		if end.Output != "" && (a.Host == nil || end.Role != "") {
			given.LastFailure += "\n\nThe end of the output of " + run.String() + ":\n" + end.Output
		}
	}
	if a.Host != nil {
		return a.prompt(given)
	}
	input, _ := events.Marshal(given) // it holds only what has come from JSON
	return append(input, '\n')
}

// runEnd is how a run of an attempt ended.
type runEnd struct {
	commands.EndRun
	// overran says that it was stopped at the worker's time limit.
	overran bool
}

var errOverran = errors.New("it passed its time limit")

// executeInTime is execute within the worker's time limit and the claim's lease.
func (a *attempt) executeInTime(ctx context.Context, j process.Job) (end runEnd, err error) {
	// The answer that began the run may have taken much of the lease to arrive.
	for err == nil && time.Since(j.Renewed) > j.Lease/2 {
		j.Renewed = time.Now()
		err = a.renew()
	}
	if err != nil || ctx.Err() != nil {
		end.EndRun = commands.EndRun{Run: j.Run.ID, ExitCode: process.CannotStart, Stopped: true}
		return end, nil //nolint:nilerr // recording the end meets the same error
	}
	if a.MaxTime > 0 {
		var stop func()
		ctx, stop = context.WithTimeoutCause(ctx, a.MaxTime, errOverran)
		defer stop()
	}
	end.EndRun, err = a.supervisor.Execute(ctx, j)
	end.overran = end.Stopped && errors.Is(context.Cause(ctx), errOverran)
	return end, err
}

func (a *attempt) renew() error {
	heartbeat := commands.Heartbeat{ID: a.task.Ref(), Authority: commands.Authority{Claim: a.task.Claim}}
	_, err := a.client.Heartbeat(context.WithoutCancel(a.held), heartbeat)
	return err
}

// step is a run that the worker makes itself.
type step struct {
	process.Program
	role events.Role
	// name calls it in a sentence, and activity shows it.
	name     string
	activity Activity
	// onTarget says that it tests the target alone, and so is not told of the task.
	onTarget bool
}

// runStep gives a *landing.Failure if the step does not pass.
func (a *attempt) runStep(ctx context.Context, s step) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	renewed := time.Now()
	run, err := a.startRun(s.Program, s.role)
	if err != nil {
		return err
	}
	s.activity.Run = run.ID
	a.Observer.Doing(&a.task.View, s.activity)
	j := a.jobFor(run, s.Program, renewed)
	if s.onTarget {
		j.Env = append(j.Env, envvar.Task.Is(""), envvar.Claim.Is(""), envvar.Branch.Is(""),
			envvar.BlockerBranches.Is(""))
	}
	end, failure := a.executeInTime(ctx, j)
	run, err = a.client.EndRun(context.WithoutCancel(ctx), end.EndRun)
	// A worker that was paused must find out before it touches the worktree again.
	if err = cmp.Or(failure, err, a.renew()); err != nil {
		return err
	}
	why := s.name + ", " + run.ID.String() + ", "
	switch {
	case run.Passed():
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case run.StoppedBy != "":
		return errors.New(why + run.Fate())
	case end.overran:
		return &landing.Failure{Why: why + "was stopped at its time limit of " + a.MaxTime.String(), Run: run.ID}
	case end.Stopped:
		return commands.ClaimLost.Errorf("the lease on %s could not be renewed in time", a.task.ID)
	case end.ExitCode == commands.OutageCode:
		return errOutage{run.ID}
	}
	remarks := remarksOn(end.EndRun, run.EndedAt.Sub(run.StartedAt), nil)
	return &landing.Failure{Why: why + run.Fate(), Remarks: []string{remarks}, Run: run.ID}
}

// workerEnv leads a CLI or MCP server inside a command to the worker's ledger.
func workerEnv(options client.Options) []string {
	// A command may set TASKLEDGER_DIR for a ledger of its own, as a test suite does.
	env := append(os.Environ(), envvar.Dir.Is(options.Dir), envvar.ClaimDir.Is(options.Dir),
		envvar.NATS.Is(options.NATS), envvar.Domain.Is(options.Domain),
		envvar.Ledger.Is(options.Ledger), envvar.List.Is(options.List), envvar.Agent.Is(options.Agent))
	// A token that is saved in the folder stays out of the environment, which commands print.
	url, token := options.URL, options.Token
	if saved, _ := local.Folder(options.Dir).Team(); saved.URL == url && saved.Token == token {
		url, token = "", ""
	}
	env = append(env, envvar.URL.Is(url), envvar.Token.Is(token))
	if options.Insecure {
		env = append(env, envvar.Insecure.Is("true"))
	}
	if options.TLSFirst {
		env = append(env, envvar.TLSFirst.Is("true"))
	}
	for name, file := range map[envvar.Name]string{
		envvar.Creds: options.Creds, envvar.TLSCA: options.TLSCA,
		envvar.TLSCert: options.TLSCert, envvar.TLSKey: options.TLSKey,
	} {
		// The command may work in another folder.
		if path, err := filepath.Abs(file); err == nil && file != "" {
			env = append(env, name.Is(path))
		}
	}
	return env
}
