package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupServer, statusVerb) }

func statusVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Say where the ledger is, and whether its server runs",
		Long:    "Say where the ledger is, and whether its server runs. This never starts one.",
		Example: "  taskledger status",
		Args:    takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			status, err := c.Status(ctx)
			return show(a, status, err, a.printStatus)
		}),
	}
}

func (a *app) printStatus(status client.Status) {
	a.println("Folder  %s", render.Line(status.Dir))
	switch {
	case status.Obstacle != nil:
		a.println("Server  %s", render.Line(status.Obstacle.Message))
		a.println("        %s", render.Line(status.Obstacle.Hint))
	case !status.Running && status.URL != "":
		a.println("Server  none writes this ledger at %s; start `taskledger serve`", render.Line(status.URL))
		return
	case !status.Running:
		a.println("Server  not running; the next command that needs it starts it")
	case status.PID == 0:
		a.println("Server  running at %s (in another container, version %s)",
			render.Line(status.URL), render.Line(status.Version))
	default:
		a.println("Server  running at %s (pid %d, version %s)",
			render.Line(status.URL), status.PID, render.Line(status.Version))
	}
	a.println("Events  %d", status.Seq)
	if status.Damage != "" {
		a.println("Damage  %s; see `taskledger repair --help`", render.Line(status.Damage))
	}
}
