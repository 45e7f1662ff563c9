package cli

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
)

func init() { register(groupAudit, watchVerb) }

func watchVerb(a *app) *cobra.Command {
	var watch client.Watch
	var resume string
	cmd := &cobra.Command{
		Use:   "watch [-- CMD…]",
		Short: "Follow events as they happen",
		Long: `Follow events as they happen, with no gap and no repeat, across server restarts. End it with Ctrl-C.

With CMD, run that for each event in turn, with the event on its standard input, and again
after a pause until it exits 0. With --resume, go on where the last watcher with that file
stopped, or begin at the first event. One that is killed may repeat its last event.`,
		Example: `  taskledger watch
  taskledger watch --from 1 --all-lists --json
  taskledger watch --type completed --resume chat.place -- ./post-to-chat.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("watch takes a command only after --, but got %q", args[0])
			} else if len(args) > 0 {
				_, err := exec.LookPath(args[0])
				return err
			}
			return nil
		},
	}
	cmd.RunE = a.withClient(func(ctx context.Context, c *client.Client, hook []string) (err error) {
		if cmd.Flags().Changed("from") || resume != "" {
			watch.From = max(watch.From, 1)
		}
		var kept *place
		if resume != "" {
			if kept, err = openPlace(resume); err != nil {
				return err
			}
			defer kept.close()
			if kept.head.Seq > 0 {
				watch.From, watch.Prev = kept.head.Seq+1, kept.head.Hash
			}
		}
		if isTerminal(a.stderr) {
			watch.Live = func(live bool) {
				if live {
					a.remark("Watching. End with Ctrl-C.")
				} else {
					a.remark("Lost the ledger; trying again.")
				}
			}
		}
		for record, err := range c.Watch(ctx, watch) {
			if err == nil {
				err = a.handleEvent(ctx, &record, watch.AllLists, hook, kept)
			}
			if err != nil && ctx.Err() == nil {
				return err
			} else if err != nil {
				break
			}
		}
		return nil
	})
	cmd.Flags().Uint64Var(&watch.From, "from", 0, "begin with the event at `SEQ`")
	cmd.Flags().StringVar(&watch.Prev, "prev", "", "the `HASH` of the event before --from; another gives stale")
	cmd.Flags().StringVar(&resume, "resume", "", "keep the place in `FILE`, and go on from there")
	eventFilterFlags(cmd, &watch.EventFilter)
	return cmd
}

// handleEvent prints an event or gives it to the hook, and then moves the place, if one is kept.
func (a *app) handleEvent(
	ctx context.Context, record *events.Record, allLists bool, hook []string, kept *place,
) (err error) {
	if len(hook) > 0 {
		err = a.runHook(ctx, hook, record)
	} else {
		a.printEvent(record, allLists)
		err = a.out.Flush()
	}
	if err != nil || kept == nil {
		return err
	}
	if err := kept.keep(record.Head()); err != nil || len(hook) == 0 {
		return err
	}
	return kept.file.Sync() // or a power cut would have the hook act again on many events
}
