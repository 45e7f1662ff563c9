package storage

import (
	"context"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
)

// tokensMark, followed by a table in JSON, is the message that replaces a ledger's tokens.
const tokensMark = "tokens "

// Tokens returns the ledger's access tokens. Any goroutine may call it.
func (j *Journal) Tokens() access.Table {
	if table := j.tokens.Load(); table != nil {
		return *table
	}
	return nil
}

// MarkTokens records what Tokens is to return. As a mark it is fsynced and reaches every standby,
// but is in no history or export.
func (j *Journal) MarkTokens(ctx context.Context, table access.Table) error {
	text, err := events.Marshal(table)
	if err == nil {
		err = j.mark(ctx, "tokens", append([]byte(tokensMark), text...))
	}
	if err == nil {
		j.tokens.Store(&table)
	}
	return err
}
