package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, verifyVerb) }

func verifyVerb(a *app) *cobra.Command {
	var verify replay.Verify
	cmd := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check the hash chain of the ledger or of an export",
		Long: `Read every event and check the hash chain. Damage gives exit code 5 and names the
first bad seq. To catch a ledger that was rewritten with a new chain, keep the head
that verify prints somewhere else, and give it to --head later. If events up to
that head have been redacted since, it is stale, and verify says by whom and why.`,
		Example: `  taskledger verify
  taskledger verify backup.jsonl --head "$(cat last-night.head)"`,
		Args: takes("[FILE]"),
		PreRun: func(_ *cobra.Command, args []string) {
			if len(args) > 0 {
				a.file = args[0]
			}
		},
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			report, done := a.progress("Verifying")
			verified, err := c.Verify(client.WithProgress(ctx, report), verify)
			done()
			if err == nil {
				a.warnIfEmpty(c, verified.Head)
			} else if errors.Is(err, commands.Damaged) && a.file != "" {
				return commands.AsError(err).
					WithHint("Check that the head is of this ledger and older than the export, or use another copy.")
			}
			return show(a, verified, err, a.printVerified)
		}),
	}
	cmd.Flags().Var(optional(&verify.Head, "SEQ:HASH", func(text string) (head events.Head, err error) {
		err = head.UnmarshalText([]byte(text))
		return head, err
	}), "head", "a head noted earlier, which must be in the chain")
	cmd.Flags().BoolVar(&verify.AcceptRedactions, "accept-redactions", false,
		"pass although events up to --head were redacted later")
	return cmd
}

func (a *app) printVerified(verified replay.Verified) {
	a.println("OK: %s, head %s", phrase.Count(verified.Events, "event"), verified.Head)
	if n := len(verified.Redacted); n > 0 {
		a.println("Redacted: %s, seq %s", phrase.Count(n, "event"), someSeqs(verified.Redacted, n))
	}
	if verified.AnchoredAfter > 0 {
		a.println("The given head proves the events after %d. Those before it rest on the redaction's word.",
			verified.AnchoredAfter)
	}
	if verified.Strangers > 0 {
		a.println("Passed over %s from strangers: in the stream, but not put there by a writer.",
			phrase.Count(verified.Strangers, "message"))
	}
	if verified.Rebuilt {
		a.println("The snapshot or the state in memory differed from the events, and was rebuilt from them.")
	}
}

// someSeqs gives the first few of a total of seqs.
func someSeqs(seqs []uint64, total int) string {
	const shown = 20
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(seqs[:min(len(seqs), shown)]), "[]"), " ", ", ")
	if total > shown {
		text += fmt.Sprintf(" and %d more", total-shown)
	}
	return text
}
