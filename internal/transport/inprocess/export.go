package inprocess

import (
	"context"

	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Export answers queries as of an export's last event, and refuses commands.
func Export(ledger *replay.Ledger) transport.Transport { return to(export{ledger: ledger}) }

type export struct {
	unserved
	ledger *replay.Ledger
}

func (e export) View(context.Context) (replay.View, error) {
	return replay.View{Ledger: e.ledger, Clock: projections.Clock{Now: e.ledger.Time()}}, nil
}

func (export) Submit(command dispatch.Command) {
	command.Done(nil, dispatch.ErrNotLive(command.Operation))
}
