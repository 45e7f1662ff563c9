package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupAgents, inboxVerb) }

func inboxVerb(a *app) *cobra.Command {
	var wait time.Duration
	var peek, all bool
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Read your new messages",
		Long:  "Read your new messages, oldest first. Each is given once; --all shows them again.",
		Example: `  taskledger inbox
  taskledger inbox --agent bob --wait 5m`,
		Args: takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			if peek || all || a.file != "" {
				inbox, err := client.Query(ctx, c, query.Peek{All: all})
				return show(a, inbox, err, a.printMessages)
			}
			inbox, err := c.Inbox(ctx, commands.Inbox{}, wait)
			return show(a, inbox, err, func(inbox commands.Messages) {
				a.printMessages(inbox)
				if inbox.Waiting > 0 {
					a.println("%d more are waiting: run this again.", inbox.Waiting)
				}
			})
		}),
	}
	cmd.Flags().Var(duration{&wait}, "wait", "wait this long for a message")
	cmd.Flags().BoolVar(&peek, "peek", false, "leave them unread")
	cmd.Flags().BoolVar(&all, "all", false, "also show those that were read, and mark none")
	cmd.MarkFlagsMutuallyExclusive("wait", "peek", "all")
	return cmd
}

func (a *app) printMessages(inbox commands.Messages) {
	for _, message := range inbox.Messages {
		a.println("%s %s %s\n%s",
			a.paint(bold, "From "+render.Line(events.Signed(message.From, message.User))),
			a.paint(dim, render.Time(message.Time)), a.paint(dim, message.ID.String()),
			render.Indent(strings.TrimLeft(message.Summary+"\n"+message.Text, "\n"), "   "))
	}
	if len(inbox.Messages) == 0 {
		a.remark("No messages.")
	}
}
