package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/server/embedded"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, repairVerb) }

func repairVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "repair",
		Short: "Salvage a damaged ledger",
		Long: `Salvage every event of a damaged ledger that can still be read, and say what is gone.
The damaged files are kept, the loss is recorded as an event, and no ID is issued
again. A sound ledger is left alone.`,
		Example: "  taskledger repair",
		Args:    takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			way := a.wayBack() // a repair begins a new backup
			result, err := a.repair(ctx, c)
			err = show(a, result, err, a.printRepair)
			if err == nil && result.LostEvents > 0 && way != "" {
				a.remark("%s", render.Line(way))
			}
			return err
		}),
	}
}

type repairResult struct {
	Repaired     bool              `json:"repaired"`
	Head         events.Head       `json:"head"`
	Salvaged     uint64            `json:"salvaged"`
	LostEvents   uint64            `json:"lostEvents"`
	Lost         []events.Span     `json:"lost"`
	Gone         []events.TaskSpan `json:"gone"`
	Placeholders int               `json:"placeholders"`
	Kept         string            `json:"kept,omitempty"`
}

func (a *app) repair(ctx context.Context, c *client.Client) (repairResult, error) {
	options := c.Options()
	if options.URL != "" || options.NATS != "" || options.Export != nil {
		return repairResult{},
			commands.Invalid.Errorf("repair works on a ledger's folder, not on an export or another server").
				WithHint("Restore a backup under a new --ledger name.")
	}
	folder := local.Folder(options.Dir)
	if folder.Exists() {
		if err := folder.CheckOwner(); err != nil {
			return repairResult{}, err
		}
		// Agents that all meet the damage at once must not each repair it.
		turn := flock.New(folder.Path("repair.lock"))
		if _, err := turn.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return repairResult{}, err
		}
		defer func() { _ = turn.Close() }()
	}
	report, done := a.progress("Verifying")
	verified, err := c.Verify(client.WithProgress(ctx, report), replay.Verify{})
	done()
	if !errors.Is(err, commands.Damaged) {
		return repairResult{Head: verified.Head, Lost: []events.Span{}, Gone: []events.TaskSpan{}}, err
	}
	report, done = a.progress("Salvaging")
	defer done()
	r, err := embedded.Repair(ctx, folder, options.Ledger, options.Agent, report)
	if err != nil {
		return repairResult{}, err
	}
	return repairResult{
		true, r.Ledger.Head, r.Salvaged, r.Loss.LostEvents, r.Loss.Lost, r.Loss.Gone, r.Placeholders, r.Kept,
	}, nil
}

func (a *app) printRepair(r repairResult) {
	if !r.Repaired {
		a.println("Nothing to repair: the ledger is sound, with head %s", r.Head)
		return
	}
	a.println("Salvaged %s, head %s", phrase.Count(r.Salvaged, "event"), r.Head)
	if r.LostEvents == 0 {
		a.println("No event was lost.")
	} else {
		a.println("Lost %s: seq %s", phrase.Count(r.LostEvents, "event"), spans(r.Lost))
	}
	if len(r.Gone) > 0 {
		a.println("Lost the creation of %s. These IDs stay reserved.", spans(r.Gone))
	}
	if r.Placeholders > 0 {
		a.println("Made %s for what later events name: see `taskledger list --label %s`.",
			phrase.Count(r.Placeholders, "held placeholder"), commands.PlaceholderLabel)
	}
	a.println("The damaged files are in %s", render.Line(r.Kept))
}

func spans[S fmt.Stringer](all []S) string {
	var texts []string
	for _, span := range all {
		texts = append(texts, span.String())
	}
	return render.Line(strings.Join(texts, ", "))
}
