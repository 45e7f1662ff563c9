package engine

import (
	"context"
	"errors"
	"maps"

	"github.com/taskledger/taskledger/internal/access"
)

// Tokens returns the ledger's access tokens.
func (e *Engine) Tokens() access.Table { return e.journal.Tokens() }

// ChangeTokens stores the table that change makes of the present one, and returns it.
func (e *Engine) ChangeTokens(
	ctx context.Context, change func(access.Table) (access.Table, error),
) (table access.Table, err error) {
	work := context.WithoutCancel(ctx)
	err = e.Between(ctx, func() (err error) {
		table, err = change(e.Tokens())
		if err != nil || maps.Equal(table, e.Tokens()) {
			return err
		}
		if err := e.options.Leader.Guard(); err != nil {
			return err
		}
		if err := e.journal.MarkTokens(work, table); err != nil {
			return errors.Join(err, e.resume(work)) // it may have been stored
		}
		return nil
	})
	return table, err
}
