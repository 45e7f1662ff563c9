package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
)

func init() { register(groupAudit, restoreVerb) }

func restoreVerb(a *app) *cobra.Command {
	var reserve uint32
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty ledger from an export or a backup",
		Long: `Fill an empty ledger with the events of an export, or of a path that "backups" shows,
byte for byte. The whole file is checked first, and an altered one or a cut export
changes nothing. If a restore is interrupted, the ledger cannot be used until you run
it again.

A backup cannot know the IDs that were issued after it. If they live on in commits or
in agents' notes, keep them from being issued again with --reserve.`,
		Example: `  taskledger restore backup.jsonl --reserve 100
  gunzip -c backup.jsonl.gz | taskledger restore - --dir /tmp/copy
  taskledger restore backup.jsonl --nats nats://localhost:4222`,
		Args: takes("FILE"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			export, err := a.openExport(ctx, args[0])
			if err != nil {
				return err
			}
			report, done := a.progress("Restoring")
			head, err := c.Restore(client.WithProgress(ctx, report), export, reserve)
			done()
			type restored struct {
				Events uint64      `json:"events"`
				Head   events.Head `json:"head"`
			}
			return show(a, restored{export.Head.Seq, head}, err, func(restored) {
				a.println("Restored %s, head %s", phrase.Count(export.Head.Seq, "event"), head)
			})
		}),
	}
	cmd.Flags().Uint32Var(&reserve, "reserve", 0, "skip `N` more task and run IDs in each list")
	return cmd
}
