package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/ui/doctor"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupServer, doctorVerb) }

func doctorVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say what is wrong",
		Long: `Check the set-up, and say what to change: the folder, the writer and the hash chain,
and on an external NATS system also the connection, versions, the sync setting,
replicas, room and standbys. For each agent host that is set up in the project, it says what
is still missing. The exit code is 1 if there is a problem, and 0 for warnings.`,
		Example: `  taskledger doctor
  taskledger doctor --nats tls://n1:4222 --creds writer.creds --json`,
		Args: takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			if a.file != "" {
				return commands.Invalid.Errorf("doctor needs a live ledger").
					WithHint("Check an export with `taskledger verify FILE`.")
			}
			progress, done := a.progress("Verifying")
			report := doctor.Examine(client.WithProgress(ctx, progress), c, local.Remote(c.Options().Remote()))
			done()
			_ = show(a, report, nil, a.printReport)
			if !report.OK {
				return exitCode(1)
			}
			return nil
		}),
	}
}

func (a *app) printReport(report doctor.Report) {
	for _, check := range report.Checks {
		tint := yellow
		if check.Status == api.OK {
			tint = green
		}
		status := a.paint(tint, render.Line(string(check.Status)))
		a.println("%s%*s %-11s %s", status, 8-len(check.Status), "", render.Line(check.Name), render.Line(check.Detail))
		if check.Hint != "" {
			a.println("%21s%s", "", a.paint(dim, render.Line(check.Hint)))
		}
	}
}
