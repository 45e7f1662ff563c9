// Package worker is `taskledger work`: it claims tasks, runs a command or an agent host for
// each, and has the work saved, checked and landed.
package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/fleet/hosts"
	"github.com/taskledger/taskledger/internal/fleet/landing"
	"github.com/taskledger/taskledger/internal/fleet/process"
	"github.com/taskledger/taskledger/internal/query"
)

const (
	// lookEvery is how often an idle pool asks whether the list is at its end.
	// Ready tasks do not wait for this: the writer wakes a job for each.
	lookEvery = 250 * time.Millisecond
	// linger is how long an interrupted pool waits for the answer to a claim that
	// is on its way, so as to release the task.
	linger = 300 * time.Millisecond
	// gitGrace is the time that git itself has for a command, beside that of its hooks.
	gitGrace = 5 * time.Second
)

// Pool says how tasks are worked on.
type Pool struct {
	// Command is run for each task. With a Host it holds only further arguments for that.
	Command []string
	// Host, if set, is run headless with each task as its prompt. It needs Git.
	Host hosts.Host
	// Budget, unless it is zero, is the cost in US dollars after which no attempt begins.
	Budget float64
	// Jobs is how many tasks are worked on at once.
	Jobs int
	// Claim is how tasks are taken. It must have a lease.
	Claim commands.Claim
	// Backoff is the pause after a task's first failure, and after the start of an outage.
	Backoff time.Duration
	// MaxTime, unless it is zero, bounds each run.
	MaxTime time.Duration
	// RunRequires has the worker run each task's required command.
	RunRequires bool
	// Git, if set, gives each task a git worktree and branch.
	Git *Git
	// UntilDone ends the work once there is nothing left to wait for.
	UntilDone bool
	Observer  Observer
}

// Observer is told of a pool's progress, by several goroutines at once.
type Observer interface {
	// Doing says what a job has turned to.
	Doing(task *client.Task, activity Activity)
	// Ended says that a job is done with its task.
	Ended(task *client.Task, ending Ending)
	// Waiting says that no job has a task, and names one that may change that.
	Waiting(prospects query.OutlookResult)
	// Tell gives a sentence that the worker's user should read.
	Tell(sentence string)
}

// Activity is what a job is doing with its task.
type Activity struct {
	Stage Stage
	// Detail follows the stage, as in "waiting for task_002 to land".
	Detail string
	Run    events.RunID
}

// Stage is a kind of activity.
type Stage string

// The stages of an attempt.
const (
	Preparing Stage = "preparing"
	Working   Stage = "working"
	Saving    Stage = "saving"
	Checking  Stage = "checking"
	Landing   Stage = "landing"
	Waiting   Stage = "waiting"
)

// Ending is how an attempt ended.
type Ending struct {
	commands.Settled
	// Run, if set, is the run that shows most about it.
	Run  events.RunID
	Work *events.Work
}

// Summary counts the tasks that a pool completed, and those at which it only failed.
type Summary struct {
	Completed, Failed int
	// Left is what the pool could not do, if it came to the list's end.
	Left *query.OutlookResult
	// Aside says what keeps each of some saved tasks from landing.
	Aside map[events.TaskID]string
	// Broken is set if the pool ended because its target fails the check.
	Broken *landing.Broken
	// CostUSD is what its host reported. OverBudget says that the pool ended for that.
	CostUSD    float64
	OverBudget bool
}

type pool struct {
	Pool
	client     *client.Client
	supervisor *process.Supervisor
	command    process.Program
	// env is that of all runs, and hostEnv what the host needs beside it.
	env, hostEnv []string
	// repository is nil without worktrees.
	repository *repository
	gate       *gate
	// checkpoints is nil outside git, and if they are off.
	checkpoints *checkpoint.Keeper
	// idle is offered a value whenever the last job is done with its task.
	idle chan struct{}
	// overBudget says that it was the budget that ended the work.
	overBudget bool

	mu        sync.Mutex
	busy      int
	completed int
	failed    map[events.TaskID]bool
}

// Work claims ready tasks and runs the command for each. When ctx ends it stops
// the commands and releases their tasks.
func Work(ctx context.Context, c *client.Client, config Pool) (summary Summary, err error) {
	ctx = client.WithRequestID(ctx, "")
	p := &pool{
		Pool: config, client: c, env: workerEnv(c.Options()), idle: make(chan struct{}, 1),
		failed: map[events.TaskID]bool{},
	}
	if p.Host != nil {
		remove, err := p.launchHost(c.Options().Binary)
		defer remove()
		if err != nil {
			return summary, err
		}
	}
	if err := p.open(ctx, c); err != nil {
		return summary, err
	}
	defer p.supervisor.Close()
	p.checkpoints = checkpoint.NewKeeper(c, p.Observer.Tell)
	defer p.checkpoints.Close()
	p.sweep(ctx)
	// Asking first keeps a worker in the wrong folder from making a ledger there.
	summary.Left, err = p.atEnd(ctx)
	if err != nil || summary.Left != nil {
		return summary, err
	}

	jobs, working := errgroup.WithContext(ctx)
	claiming, stopClaiming := context.WithCancel(context.WithoutCancel(ctx))
	defer stopClaiming()
	context.AfterFunc(working, func() { time.AfterFunc(linger, stopClaiming) })
	for number := range p.Jobs {
		jobs.Go(func() error { return p.job(working, claiming, number+1) })
	}
	summary.Left = p.awaitEnd(working)
	if summary.Left != nil {
		stopClaiming()
	}
	err = jobs.Wait()
	if access.IsUnknown(err) {
		p.Observer.Tell("The token no longer works, so the commands were stopped. Their files are kept, " +
			"and their tasks come back when the leases end.")
	}
	p.sweep(ctx)
	summary.Completed, summary.Failed = p.completed, len(p.failed)
	summary.Aside, summary.Broken = p.gate.obstacles(), p.gate.brokenTarget()
	summary.CostUSD, summary.OverBudget = p.gate.spent, p.overBudget
	return summary, err
}

func (p *pool) open(ctx context.Context, c *client.Client) (err error) {
	p.gate, p.Claim.Worker = newGate(p.Backoff, p.Budget, p.Observer.Tell), &commands.Worker{
		RunsRequires: p.RunRequires,
	}
	if p.command, err = process.Find(p.Command); err != nil {
		return err
	}
	if err := checkRole(ctx, c); err != nil {
		return err
	}
	if p.Git != nil {
		if p.repository, err = openRepository(ctx, c, *p.Git, p.Observer.Tell); err != nil {
			return err
		}
		if p.MaxTime > 0 {
			p.repository.Limit = p.MaxTime + gitGrace
		}
		p.env, p.gate.queue = p.repository.environment(p.env), p.repository.queue
		p.Claim.Worker.Worktrees, p.Claim.Worker.Branches = p.repository.trees.Prefixes()
	}
	p.supervisor, err = process.NewSupervisor(ctx, c)
	return err
}

// checkRole refuses a token that cannot claim. With no task ready, no claim would show that.
func checkRole(ctx context.Context, c *client.Client) error {
	if c.Options().URL == "" {
		return nil
	}
	token, err := c.Whoami(ctx)
	if err == nil && token.Role == commands.RoleAuditor {
		return commands.Unauthorized.Errorf("%s is an auditor's token, which may not claim tasks", token.Name).
			WithHint("Ask an admin for an agent's token.")
	}
	return err
}

func (p *pool) sweep(ctx context.Context) {
	if p.repository != nil {
		p.repository.sweep(ctx)
	}
}

// awaitEnd returns what is left at the list's end, or nil once ctx has ended.
func (p *pool) awaitEnd(ctx context.Context) *query.OutlookResult {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.idle:
		case <-time.After(lookEvery):
			process.PruneDaily(ctx, p.client)
			p.gate.reconsider(ctx, false)
		}
		if left, _ := p.atEnd(ctx); left != nil { // the jobs meet any error too
			return left
		}
	}
}

func (p *pool) atEnd(ctx context.Context) (*query.OutlookResult, error) {
	spent := p.gate.overBudget()
	if !p.UntilDone && !spent || p.occupy(0) > 0 {
		return nil, nil
	}
	if p.gate.halted() {
		return &query.OutlookResult{}, nil
	}
	prospects, err := client.Query(ctx, p.client, query.Outlook{Label: p.Claim.Label, Skip: p.gate.setAside()})
	switch {
	case err != nil:
		return nil, err
	case spent && (prospects.Awaited != nil || !p.UntilDone):
		p.overBudget = true
		return &query.OutlookResult{}, nil
	case prospects.Awaited != nil:
		p.Observer.Waiting(prospects)
		return nil, nil
	}
	freed := p.gate.reconsider(ctx, true)
	if freed || p.occupy(0) > 0 {
		return nil, nil
	}
	return &prospects, nil
}

// occupy changes the number of busy jobs, and returns it.
func (p *pool) occupy(change int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy += change
	if p.busy == 0 && change < 0 {
		select {
		case p.idle <- struct{}{}:
		default: // the last one has not been taken yet
		}
	}
	return p.busy
}

// job takes tasks one after another, until claiming or ctx ends.
func (p *pool) job(ctx, claiming context.Context, number int) error {
	claim := p.Claim
	claim.Worker = new(*claim.Worker)
	claim.Worker.Job = number
	for ctx.Err() == nil {
		turn := p.gate.await(claiming)
		if turn == nil || ctx.Err() != nil {
			break
		}
		err := p.takeTurn(ctx, claiming, claim, turn)
		turn.end()
		if err != nil {
			return err
		}
	}
	return nil //nolint:nilerr // an interrupted job has not failed
}

// takeTurn claims a task if one is ready, and works on it and on those that the ledger
// hands on after it.
func (p *pool) takeTurn(ctx, claiming context.Context, claim commands.Claim, turn *turn) error {
	next := claim
	next.Skip = turn.skip
	task, err := p.client.ClaimOnce(claiming, next, turn.patience)
	switch {
	case errors.Is(err, commands.NoneReady):
		turn.foundNone()
		return nil
	case err != nil && claiming.Err() != nil:
		return nil //nolint:nilerr // the wait was called off
	case err != nil:
		return err
	}
	p.occupy(1)
	defer p.occupy(-1)
	for begun := (&commands.Attempt{Task: task}); begun != nil && err == nil; {
		a := &attempt{pool: p, claim: claim, turn: turn, task: begun.Task, run: begun.Run}
		begun, err = a.make(ctx)
	}
	return err
}

func (p *pool) count(task events.TaskID, verdict commands.Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch verdict {
	case commands.Succeeded:
		p.completed++
		delete(p.failed, task)
	case commands.Failed:
		p.failed[task] = true
	}
}
