package mcp

import (
	"context"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/system/proc"
	"github.com/taskledger/taskledger/projections"
)

// namesakes gives the claims that others hold under this connection's name.
func (c *connection) namesakes(ctx context.Context) ([]query.HeldClaim, error) {
	holders, err := client.Query(ctx, c.ledger, query.Namesakes{Session: c.ledger.Options().Session})
	return holders.Claims, err
}

func hasDied(holder query.HeldClaim) bool {
	return holder.Process != nil && proc.Dead(*holder.Process)
}

// terms are those of this connection's claims. The ledger may be on another machine,
// so it has to be told which holders have died on this one.
func (c *connection) terms(ctx context.Context) (commands.Terms, error) {
	terms := commands.Terms{Lease: events.Duration(c.options.Lease), Resumable: true, Process: proc.Self()}
	if c.worker != nil {
		return terms, nil // it takes nothing over
	}
	holders, err := c.namesakes(ctx)
	for _, holder := range holders {
		if c.hasEnded(holder) {
			terms.Dead = append(terms.Dead, holder.Claim)
		}
	}
	return terms, err
}

// holderRemarks gives, by claim, what to add to a line of a list whose owner would mislead.
func (c *connection) holderRemarks(ctx context.Context, counts projections.Counts) (map[uint64]string, error) {
	if counts.InProgress == 0 {
		return nil, nil
	}
	holders, err := c.namesakes(ctx)
	remarks := map[uint64]string{}
	for _, holder := range holders {
		remarks[holder.Claim] = " - someone else has it"
		if c.worker == nil && c.hasEnded(holder) {
			remarks[holder.Claim] = " - its connection has died; TaskClaim takes it over"
		}
	}
	if c.worker != nil {
		remarks[c.worker.Claim] = " - yours"
	}
	return remarks, err
}
