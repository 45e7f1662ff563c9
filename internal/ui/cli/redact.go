package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupAudit, redactVerb) }

func redactVerb(a *app) *cobra.Command {
	var redaction client.Redaction
	cmd := &cobra.Command{
		Use:   "redact [-]",
		Short: "Take a secret out of the ledger's history",
		Long: `Read a text of at least 8 characters from standard input, and replace it with
[redacted] in every event, and in the ledger's logs, run output and backups. This cannot
be undone. It is recorded as an event, and agents carry on with their claims.

With --file, the redacted export goes to standard output, and no ledger changes.`,
		Example: `  taskledger redact - --dry-run < secret.txt
  taskledger redact - --reason "a password in a note" < secret.txt
  taskledger redact --detect
  taskledger redact - --file old.jsonl < secret.txt > new.jsonl`,
		// An argument may be the secret, so no error repeats one.
		Args: func(_ *cobra.Command, args []string) error {
			if redaction.Detect && len(args) == 0 || !redaction.Detect && slices.Equal(args, []string{"-"}) {
				return nil
			}
			return commands.Invalid.Errorf("redact takes either - or --detect").
				WithHint("Give the text on standard input, which keeps it out of the shell's history: " +
					"`taskledger redact - < secret.txt`.")
		},
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			if !redaction.Detect {
				text, err := a.readFile("-", events.MaxRequest)
				if err != nil {
					return err
				}
				redaction.Text = strings.TrimSpace(string(text))
			}
			if c.Options().Export != nil {
				return a.redactExport(ctx, c.Options(), redaction)
			}
			report, done := a.progress("Redacting")
			redacted, err := c.Redact(client.WithProgress(ctx, report), redaction)
			done()
			return show(a, redacted, err, func(client.Redacted) {
				describeRedaction(a.println, redaction, redacted)
				a.printOutOfReach(c.Options())
			})
		}),
	}
	cmd.Flags().BoolVar(&redaction.Detect, "detect", false, "replace every credential of a well-known shape")
	cmd.Flags().BoolVar(&redaction.DryRun, "dry-run", false, "say what would be replaced, and change nothing")
	cmd.Flags().StringVar(&redaction.Reason, "reason", "", "record why, as `TEXT` that verify shows")
	return cmd
}

func (a *app) redactExport(ctx context.Context, options client.Options, redaction client.Redaction) error {
	redactor, err := rewrite.NewRedactor(redaction)
	if err != nil {
		return err
	}
	actor, err := commands.CleanAgent(options.Agent)
	if err != nil {
		return err
	}
	out := a.stdout
	if redaction.DryRun {
		out = io.Discard
	}
	env := rewrite.Env{Actor: actor, Now: events.TimeOf(time.Now()), NewID: engine.NewID}
	if err := redactor.Export(ctx, options.Export, env, out); err != nil {
		return commands.AsError(err)
	}
	if redaction.DryRun {
		return show(a, redactor.Result, nil, func(r client.Redacted) { describeRedaction(a.println, redaction, r) })
	}
	describeRedaction(a.remark, redaction, redactor.Result)
	a.remark("Restore the new export under a new --ledger name. The old export and its ledger are as they were.")
	return nil
}

func describeRedaction(say func(string, ...any), asked client.Redaction, r client.Redacted) {
	what, replaced, cleaned := "the text", "Replaced", "Took it out of"
	if asked.Detect {
		what = "a credential"
	}
	if asked.DryRun {
		replaced, cleaned = "Would replace", "Would take it out of"
	}
	if r.Events == 0 {
		say("No event has %s to replace.", what)
	} else {
		say("%s %s in %s: seq %s", replaced, what, phrase.Count(r.Events, "event"), someSeqs(r.Seqs, r.Events))
	}
	if r.Digests > 0 {
		say("%s a digest of it in %s.", replaced, phrase.Count(r.Digests, "other event"))
	}
	for _, path := range r.Files {
		say("%s %s", cleaned, render.Line(path))
	}
	for _, left := range r.Left {
		say("It stays in the field %s of %s, first at seq %d: names, IDs and labels never change.",
			left.Field, phrase.Count(left.Events, "event"), left.First)
	}
}

func (a *app) printOutOfReach(options client.Options) {
	a.println("Out of reach: exports, checkpoints and files in git, and other machines' run output.")
	all := local.Folder(options.Dir).Ledgers()
	others := slices.DeleteFunc(all, func(name string) bool { return name == options.Ledger })
	if len(others) > 0 {
		a.println("The folder's other ledgers need a redaction of their own, with --ledger: %s",
			strings.Join(others, ", "))
	}
	a.println("A secret that was in the ledger may have been read, so change it too.")
}
