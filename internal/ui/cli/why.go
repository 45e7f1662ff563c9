package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/fleet/whereabouts"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, whyVerb) }

func whyVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:        "why ID",
		SuggestFor: []string{"explain", "blame"},
		Short:      "Tell a task's story, and what to do next",
		Long: `Tell how a task came to its state: what it waits for, who changed it, who held it
and for how long, and what to do next. Of each attempt it tells what it changed and cost,
how its output ended, and where its work lies now, as git and the disk show it.`,
		Example: `  taskledger why 3
  taskledger why 3 --file backup.jsonl`,
		Args: takes("ID"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			story, err := whereabouts.Why(ctx, c, replay.Why{ID: optionalRef(args)})
			return show(a, story, err, func(story replay.Story) {
				standing, rest, _ := strings.Cut(render.Block(story.Summary), "\n")
				a.println("%s\n%s", a.paint(bold, standing), rest)
			})
		}),
	}
}
