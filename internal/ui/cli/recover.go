package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, recoverVerb) }

func recoverVerb(a *app) *cobra.Command {
	var which replay.LastCheckpoint
	cmd := &cobra.Command{
		Use:        "recover ID",
		SuggestFor: []string{"checkpoint", "rescue"},
		Short:      "Bring a task's files back, on a new branch",
		Long: `Make a new branch at a task's last checkpoint that held a change. It changes no file,
and works after the worktree and its branch are gone.

Workers and MCP connections make checkpoints while they hold a claim in a git worktree,
unless TASKLEDGER_CHECKPOINTS is off. history lists them, and --at picks an earlier one.`,
		Example: `  taskledger recover 3
  taskledger recover 3 --attempt 1
  taskledger recover 3 --at 20m`,
		Args: takes("ID"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			which.ID = optionalRef(args)
			recovered, err := checkpoint.Recover(ctx, c, which)
			return show(a, recovered, err, a.printRecovered)
		}),
	}
	cmd.Flags().IntVar(&which.Attempt, "attempt", 0, "take the last checkpoint of attempt `N`, as why numbers them")
	cmd.Flags().Var(point(&which.At), "at", "take the last one up to a seq, a time (2027-01-02 10:00) or an age (90m)")
	return cmd
}

func (a *app) printRecovered(r checkpoint.Recovered) {
	from := r.Checkpoint
	if from.HoldsChange() {
		a.println("The branch %s has what attempt %d at %s had changed by %s: %s.", a.paint(bold, r.Branch),
			from.Attempt, from.Task, render.Time(from.Time), replay.DescribeChange(&from.Work))
		a.println("  See it:       git diff %.12s %s", from.Work.Base, r.Branch)
	} else {
		a.println("The branch %s has the files as they were when attempt %d at %s began.", a.paint(bold, r.Branch),
			from.Attempt, from.Task)
		a.println("  See it:       git diff HEAD %s", r.Branch)
	}
	a.println("  Take a file:  git restore --source=%s -- FILE", r.Branch)
	a.println("  Work on it:   git switch %s", r.Branch)
	a.println("  Take it all, once your own changes are committed:  git merge %s", r.Branch)
}
