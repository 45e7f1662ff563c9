package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/hosts"
	"github.com/taskledger/taskledger/internal/fleet/worker"
	"github.com/taskledger/taskledger/internal/hint"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
)

const (
	// maxJobs keeps a slip of the finger from flooding the machine and the writer.
	maxJobs = 1000
	// minWorkLease leaves time to renew a lease, and to stop a command if that fails.
	minWorkLease = 500 * time.Millisecond
	// hostTime is the default of --max-time for a host, which may wait for ever on a prompt.
	hostTime = time.Hour
	// interrupted is a shell's exit code after Ctrl-C.
	interrupted exitCode = 130
)

func init() { register(groupRuns, workVerb) }

// currentBranch is the value of a bare --land. No branch can have this name.
const currentBranch = "HEAD"

// workFlags are the flags of work that are not fields of its pool as they stand.
type workFlags struct {
	worker.Pool
	git       worker.Git
	worktrees bool
	host      string
	lease     time.Duration
}

func workVerb(a *app) *cobra.Command {
	w := workFlags{Pool: worker.Pool{Backoff: time.Second}, lease: client.DefaultLease}
	cmd := &cobra.Command{
		Use:   "work [--jobs N] [--land[=BRANCH]] [--check CMD] [--until-done] (--host NAME | -- CMD…)",
		Short: "Claim ready tasks, run a command for each, and land the work",
		Long: `Claim ready tasks, in dependency order, and run a command for each.

The command gets the task as JSON on standard input, and TASKLEDGER_TASK in its
environment; taskledger inside it acts as the task's holder. Exit code 0 completes
the task, and 75 means an outage, which is waited out. Any other gives the task back
for another attempt, and after the last it is held. Ctrl-C stops the commands and
releases their tasks.

With --worktree, each task starts in a git worktree with the code that it waited for,
and its work is committed to a branch. With --land, a task is completed only once its
work is merged into the target, and with --check only if the merged code passes.

With --host, an agent host runs headless in place of CMD, with the task as its prompt
and with taskledger's tools. It needs no setup. What follows -- is passed on to it.`,
		Example: `  taskledger work --host claude --jobs 4 --land --check "make test" --budget 20 --until-done
  taskledger work --until-done -- ./do-task.sh
  taskledger work --jobs 4 --land --check "make test" --max-time 1h --until-done -- ./agent.sh
  taskledger work --land=nightly --push origin --prepare "npm ci" --check "npm test" -- ./agent.sh
  taskledger work --label docs --attempts 1 -- sh -c 'jq -r .description | my-agent'`,
	}
	cmd.RunE = a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
		pool, err := w.pool(cmd.Flags(), args)
		if err != nil {
			return err
		}
		ctx = surviveTerminal(ctx)
		board := a.newWorkBoard(ctx, c)
		pool.Observer = board
		summary, err := worker.Work(ctx, c, pool)
		board.close()
		if err != nil {
			return err
		}
		return a.printSummary(summary, board.notices, pool.UntilDone)
	})
	takesCommand(cmd)
	needsCommand := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("host") {
			return nil
		}
		return needsCommand(cmd, args)
	}
	flags := cmd.Flags()
	flags.StringVar(&w.host, "host", "", "run the agent host `NAME`: "+strings.Join(hosts.Names(), ", "))
	flags.Float64Var(&w.Budget, "budget", 0, "begin no attempt once this worker's have cost `USD` dollars, and exit 1")
	flags.IntVarP(&w.Jobs, "jobs", "j", 1, "work on `N` tasks at once")
	flags.IntVar(&w.Claim.MaxAttempts, "attempts", 3, "hold a task after `N` failed attempts, by any workers")
	flags.Var(duration{&w.Backoff}, "backoff",
		"the pause after a task's first failure or outage; it doubles with each further one")
	flags.Var(duration{&w.MaxTime}, "max-time",
		"stop a command or a check after this long, and fail the attempt (default: none; 1h with --host)")
	flags.StringVar(&w.Claim.Label, "label", "", "take only tasks with this `LABEL`")
	leaseFlag(cmd, &w.lease, "how long a task stays claimed if this worker dies")
	flags.BoolVar(&w.worktrees, "worktree", false, "give each task a git worktree and branch of its own")
	flags.StringVar(&w.git.Prepare, "prepare", "",
		"run the shell line `CMD` in each new worktree, to install what git ignores")
	flags.StringVar(&w.git.Check, "check", "", "complete a task only if the shell line `CMD` passes on its work")
	flags.IntVar(&w.git.CheckJobs, "check-jobs", 0, "run at most `N` checks at once (default: --jobs)")
	flags.BoolVar(&w.RunRequires, "run-requires", false, "run each task's own required command, which agents can write")
	flags.StringVar(&w.git.Target, "land", "", "merge each task's work into `BRANCH`, or the one that is checked out")
	flags.Lookup("land").NoOptDefVal = currentBranch
	flags.StringVar(&w.git.Remote, "push", "", "land on the branch of `REMOTE`, and not on the local one")
	flags.BoolVar(&w.UntilDone, "until-done", false, "end when nothing is left to wait for; exit 1 if tasks are stuck")
	return cmd
}

// pool checks the flags, and fills in what they imply.
func (w workFlags) pool(flags *pflag.FlagSet, command []string) (worker.Pool, error) {
	for _, name := range []string{"prepare", "check", "land", "push", "host"} {
		// An unset shell variable must not quietly mean no check.
		if flags.Changed(name) && strings.TrimSpace(flags.Lookup(name).Value.String()) == "" {
			return w.Pool, commands.Invalid.Errorf("--%s is empty", name).WithHint("Give it a value, or leave it out.")
		}
	}
	if !flags.Changed("check-jobs") {
		w.git.CheckJobs = w.Jobs
	}
	var err error
	if w.host != "" {
		if w.Host, err = hosts.Find(w.host); err != nil {
			return w.Pool, err
		}
		if !flags.Changed("max-time") {
			w.MaxTime = hostTime
		}
	}
	switch {
	case flags.Changed("budget") && !(w.Budget > 0):
		err = commands.Invalid.Errorf("--budget %g is out of range", w.Budget).
			WithHint("Give more than 0 dollars, or leave it out.")
	case w.Budget > 0 && (w.Host == nil || !w.Host.ReportsCost()):
		err = commands.Invalid.Errorf("%s reports no cost, so --budget could not be kept", cmp.Or(w.host, "a command")).
			WithHint("Use --host claude, or bound the work with --max-time and --attempts.")
	case w.Jobs < 1 || w.Jobs > maxJobs:
		err = commands.Invalid.Errorf("--jobs %d is out of range", w.Jobs).WithHint("Use 1 to %d.", maxJobs)
	case w.git.CheckJobs < 1:
		err = commands.Invalid.Errorf("--check-jobs %d is out of range", w.git.CheckJobs).WithHint("Use at least 1.")
	case w.Claim.MaxAttempts < 1:
		err = commands.Invalid.Errorf("--attempts %d is out of range", w.Claim.MaxAttempts).WithHint("Use at least 1.")
	case w.lease < minWorkLease:
		err = commands.Invalid.Errorf("a lease of %s is too short for a worker", w.lease).
			WithHint("Use at least %s.", minWorkLease)
	case w.git.Remote != "" && w.git.Target == "":
		err = commands.Invalid.Errorf("--push needs --land").WithHint("Add --land, or --land=BRANCH.")
	case w.git.Target == currentBranch && flags.ArgsLenAtDash() < 0 &&
		(slices.Contains(command, "--") || w.Host != nil && len(command) > 0):
		err = commands.Invalid.Errorf("%.80q would be the command, since --land takes its branch only after =",
			command[0]).
			WithHint("Write --land=BRANCH.")
	}
	w.Command, w.Claim.Lease, w.git.Land = command, events.Duration(w.lease), w.git.Target != ""
	if w.git.Target == currentBranch {
		w.git.Target = ""
	}
	if w.worktrees || w.Host != nil || w.git.Land || w.git.Check != "" || w.git.Prepare != "" {
		w.Git = &w.git
	}
	return w.Pool, err
}

func (a *app) printSummary(summary worker.Summary, notices []string, untilDone bool) error {
	var left query.OutlookResult
	if summary.Left != nil {
		left = *summary.Left
	}
	if a.json {
		a.writeJSON(a.out, struct {
			Completed int               `json:"completed"`
			Failed    int               `json:"failed"`
			Stuck     []projections.Row `json:"stuck,omitempty"`
			Notices   []string          `json:"notices,omitempty"`
			CostUSD   float64           `json:"costUSD,omitempty"`
		}{summary.Completed, summary.Failed, left.Stuck, notices, summary.CostUSD})
	} else if summary.CostUSD > 0 {
		a.println("%d completed, %d failed, %s", summary.Completed, summary.Failed, events.Dollars(summary.CostUSD))
	} else {
		a.println("%d completed, %d failed", summary.Completed, summary.Failed)
	}
	if err := a.out.Flush(); err != nil {
		return err
	}
	switch broken := summary.Broken; {
	case untilDone && summary.Left == nil:
		return interrupted
	case summary.OverBudget:
		return commands.Blocked.Errorf("the budget is spent: this worker's attempts have cost %s",
			events.Dollars(summary.CostUSD)).
			WithHint("To go on, start the worker again, which begins a new budget.")
	case untilDone && broken != nil:
		return commands.Blocked.Errorf("the target fails by itself at %.7s, so nothing can land: %s",
			broken.Commit, broken.Why).
			WithHint("Mend it or the check, and start the worker again. It goes on from the saved work, " +
				"with no attempt counted.")
	case left.Unfinished == 0:
		return nil
	}
	stuck := make([]string, len(left.Stuck))
	for i, task := range left.Stuck {
		stuck[i] = task.ID.String() + " (" + cmp.Or(summary.Aside[task.ID], render.Standing(&task)) + ")"
	}
	if len(stuck) < left.Unfinished {
		stuck = append(stuck, "…")
	}
	err := commands.Blocked.Errorf("%s cannot go on unaided: %s",
		phrase.Count(left.Unfinished, "task"), strings.Join(stuck, ", "))
	if summary.Aside[left.Stuck[0].ID] != "" {
		return err.WithHint("Clear the way, and start the worker again. It goes on from the saved work.")
	}
	if slices.Contains(left.Stuck[0].Labels, commands.QuestionLabel) {
		answer := hint.Answer(left.Stuck[0].ID, commands.AsksApproval(left.Stuck[0].Labels))
		return err.WithHint("Answer with %s, and start the worker again.", answer)
	}
	return err.WithHint("See `taskledger why %s`. "+
		"Give a held task new attempts with `taskledger update ID --unhold`.", left.Stuck[0].ID)
}
