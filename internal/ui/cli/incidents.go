package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/whereabouts"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, incidentsVerb) }

func incidentsVerb(a *app) *cobra.Command {
	var incidents replay.Incidents
	var dismissal client.Dismissal
	cmd := &cobra.Command{
		Use:   "incidents",
		Short: "Find where work was lost, and how to mend it",
		Long: `Find where work was lost, or may have been. Each incident names the event that
shows it and the command to run next. One that a later event made up for is settled,
and so is one that you dismiss.

  work_lost            what it changed is in no worktree, branch or stash
  unlanded             completed, but its branch has not been merged
  failed               a claim ended after a failed run, or its worker failed it
  exhausted            held after its last attempt
  interrupted          its agent's connection ended
  abandoned            a lease expired
  stalled              in progress, with no event for an hour
  unanswered           a question has blocked work for an hour
  unclaimed            ready, and assigned to a name not seen for an hour
  claim_lost           a result came too late
  forced               ownership was overridden with --force
  deleted_in_progress  deleted while someone held it
  blocker_deleted      a blocker was deleted, not done
  blocker_removed      an agent removed an unfinished blocker, and went ahead
  duplicate            made again by another agent or connection
  overwritten          one agent replaced another's subject or description
  proof_changed        the required command was changed or cleared
  lost_run             a run's supervisor died
  events_lost          a repair could not salvage every event
  dropped              an unfinished item vanished from an imported list
  reset                an imported list's IDs started again
  out_of_order         an imported task was started or completed while blocked`,
		Example: `  taskledger incidents
  taskledger incidents --open --all-lists --stalled-after 20m
  taskledger incidents --dismiss 42 --kind forced`,
		Args: takes(),
	}
	cmd.RunE = a.withClient(func(ctx context.Context, c *client.Client, _ []string) (err error) {
		dismissing := cmd.Flags().Changed("dismiss")
		incidents.Found, err = whereabouts.Incidents(ctx, c, incidents.AllLists || dismissing, a.tellOfGit)
		if err != nil {
			return err
		}
		if dismissing {
			dismissal.StalledAfter, dismissal.Found = incidents.StalledAfter, incidents.Found
			return a.dismiss(ctx, c, dismissal)
		}
		if dismissal.Kind != "" || dismissal.Task != "" {
			return commands.Invalid.Errorf("--kind and --task only pick what to dismiss").
				WithHint("Add --dismiss SEQ, or leave them out.")
		}
		findings, err := c.Incidents(ctx, incidents)
		return show(a, findings, err, func(findings replay.Findings) { a.printIncidents(findings, incidents.AllLists) })
	})
	searchFlags(cmd, &incidents.AllLists, &incidents.StalledAfter)
	flags := cmd.Flags()
	flags.BoolVar(&incidents.Open, "open", false, "leave out those that are settled")
	flags.IntVar(&incidents.Last, "last", 0, "only the newest `N`")
	flags.Uint64Var(&dismissal.Seq, "dismiss", 0, "settle the incidents that the event `SEQ` shows; this is recorded")
	flags.StringVar((*string)(&dismissal.Kind), "kind", "", "dismiss only those of this `KIND`")
	flags.StringVar((*string)(&dismissal.Task), "task", "", "dismiss only those of the task `ID`")
	cmd.MarkFlagsMutuallyExclusive("dismiss", "last")
	return cmd
}

func (a *app) tellOfGit(sentence string) { a.remark("%s", render.Line(sentence)) }

// searchFlags adds --stalled-after and --all-lists.
func searchFlags(cmd *cobra.Command, allLists *bool, stalledAfter *events.Duration) {
	cmd.Flags().BoolVar(allLists, "all-lists", false, "look in every list")
	cmd.Flags().Func("stalled-after", "the `DURATION` after which a wait is an incident (default 1h)",
		func(text string) error {
			after, err := events.ParseDuration(text)
			// The query would take zero for its default.
			*stalledAfter = events.Duration(max(after, time.Nanosecond))
			return err
		})
}

func (a *app) dismiss(ctx context.Context, c *client.Client, dismissal client.Dismissal) error {
	settled, err := c.Dismiss(ctx, dismissal)
	if err != nil {
		return err
	}
	type result struct {
		replay.Incident
		// Others are the further incidents of the same event.
		Others []replay.Incident `json:"others,omitempty"`
	}
	return show(a, result{settled[0], settled[1:]}, nil, func(result) {
		for i, incident := range settled {
			if i > 0 {
				a.println("")
			}
			a.printIncident(incident, incident.List != c.Options().List)
		}
	})
}

func (a *app) printIncidents(findings replay.Findings, withList bool) {
	if findings.Total == 0 {
		a.println("No incidents.")
		return
	}
	for _, incident := range findings.Incidents {
		a.printIncident(incident, withList)
		a.println("")
	}
	if shown := len(findings.Incidents); shown < findings.Total {
		a.println("The last %d of %d incidents.", shown, findings.Total)
	} else {
		a.println("%s.", phrase.Count(shown, "incident"))
	}
}

func (a *app) printIncident(incident replay.Incident, withList bool) {
	kind, where := a.paint(yellow, string(incident.Kind)), ""
	switch {
	case incident.DismissedBy != "":
		kind = a.paint(dim, string(incident.Kind)+" (settled: dismissed by "+render.Line(incident.DismissedBy)+")")
	case incident.Settled:
		kind = a.paint(dim, string(incident.Kind)+" (settled)")
	}
	if withList {
		where = ", in the list " + render.Line(incident.List)
	}
	a.println("%s  event %d, %s%s\n  %s", kind, incident.Seq, render.Time(incident.Time), where,
		render.Line(incident.Summary))
	if !incident.Settled {
		a.println("  %s", a.remedyLine(incident.Remedy))
	}
}

func (a *app) remedyLine(remedy replay.Remedy) string {
	return render.Line(strings.TrimSuffix(remedy.Advice, ".")) + ": " + a.paint(bold, render.Line(remedy.Command))
}
