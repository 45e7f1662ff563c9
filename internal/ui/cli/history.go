package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, historyVerb) }

func historyVerb(a *app) *cobra.Command {
	var history replay.History
	cmd := &cobra.Command{
		Use:        "history [ID]",
		SuggestFor: []string{"log", "events"},
		Short:      "Show what happened in the list, or to one task",
		Long: `Show the events of the list, or of one task, oldest first. With --json each is a
line, exactly as it is stored. A POINT is a seq, a time or an age, and is inclusive.
Imported events show their original times.`,
		Example: `  taskledger history 3
  taskledger history --since 12h --by ann
  taskledger history --type task.deleted --last 5 --json`,
		Args: takes("[ID]"),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			history.ID = optionalRef(args)
			found := false
			for record, err := range c.History(ctx, history) {
				if err != nil {
					return err
				}
				found = true
				a.printEvent(&record, history.AllLists)
			}
			if !found && !a.json && isTerminal(a.stdout) {
				a.println("No events.")
			}
			return nil
		}),
	}
	eventFilterFlags(cmd, &history.EventFilter)
	cmd.Flags().Var(point(&history.Since), "since", "from this point on")
	cmd.Flags().Var(point(&history.Until), "until", "up to this point")
	cmd.Flags().IntVar(&history.Last, "last", 0, "only the newest `N` of them")
	return cmd
}

func eventFilterFlags(cmd *cobra.Command, filter *replay.EventFilter) {
	cmd.Flags().StringVar(&filter.By, "by", "", "only what `AGENT` did")
	cmd.Flags().Var(commaList(&filter.Types, "TYPES"), "type",
		"only these types, such as task.claimed, claimed or dependency")
	cmd.Flags().BoolVar(&filter.AllLists, "all-lists", false, "the events of every list")
}

// printEvent prints a line of a timeline, or the event as it is stored.
func (a *app) printEvent(record *events.Record, withList bool) {
	if a.json {
		a.writeLine(a.out, record.Raw)
		return
	}
	where := ""
	if withList {
		where = "[" + render.Line(record.List) + "] "
	}
	a.println("%s  %s%s %s", a.paint(dim, fmt.Sprintf("%5d  %s", record.Seq, render.Time(record.When()))),
		where, a.paint(bold, render.Line(record.Who())), render.Line(replay.Describe(&record.Event)))
}
