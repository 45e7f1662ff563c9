package client

import (
	"cmp"
	"context"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/redact"
)

// Redaction says what Redact is to replace.
type Redaction = api.Redaction

// Redacted is what Redact did, or would do.
type Redacted = api.Redacted

// Redact replaces a text with [redacted] in every event, in the server's files, and in the output
// of this machine's runs. It cannot be undone. If it is cut off, calling it again finishes it.
func (c *Client) Redact(ctx context.Context, redaction Redaction) (Redacted, error) {
	target, err := redact.NewTarget(redaction.Text, redaction.Detect)
	if err != nil {
		return Redacted{}, err
	}
	// The operation would make a ledger where there is none.
	if head, err := c.Head(ctx); err != nil || head.Seq == 0 {
		return Redacted{}, cmp.Or(err, c.checkNoBackup())
	}
	redacted, err := call(ctx, c, api.Redact, redaction)
	if err != nil {
		return Redacted{}, err
	}
	outputs, err := target.InFiles(redaction.DryRun, local.Folder(c.options.Dir).Runs(c.options.Ledger))
	if err != nil {
		return Redacted{}, commands.AsError(err)
	}
	redacted.Files = slices.Compact(slices.Sorted(slices.Values(append(redacted.Files, outputs...))))
	return redacted, nil
}

// checkNoBackup keeps a redaction from giving the all-clear where only a backup is left.
func (c *Client) checkNoBackup() error {
	path := local.Folder(c.options.Dir).LeftBehind(c.options.Ledger)
	if path == "" || c.options.URL != "" || c.options.NATS != "" {
		return nil
	}
	return commands.NotFound.Errorf("there is no ledger here, and the backup of an earlier one may hold the text").
		WithHint("Restore %s and redact again, which reaches the backups too. Or remove that folder.", path)
}
