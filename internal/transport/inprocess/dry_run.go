package inprocess

import (
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// DryRun applies commands to state, all at the time now, and stores nothing. It has no history,
// so it answers only queries about the state. It takes one call at a time.
func DryRun(state *projections.State, now events.Time) transport.Transport {
	return to(newScratch(state, now))
}

// scratch is a ledger that is only a state in memory.
type scratch struct {
	unserved
	ledger *replay.Ledger
	clock  projections.Clock
}

func newScratch(state *projections.State, now events.Time) scratch {
	ledger := replay.Empty()
	ledger.State = state
	return scratch{ledger: ledger, clock: projections.Clock{Now: now}}
}

func (s scratch) View(context.Context) (replay.View, error) {
	return replay.View{Ledger: s.ledger, Clock: s.clock}, nil
}

func (s scratch) Submit(command dispatch.Command) {
	state := s.ledger.State
	command.Env.Now = s.clock.Now
	decision, err := commands.Decide(command.Command, state, command.Env)
	if err != nil {
		command.Done(nil, err)
		return
	}
	outcome := commands.Outcome{State: state, Masked: decision.Masked, Clock: s.clock}
	for _, event := range decision.Events {
		state.Apply(&event)
		outcome.Events = append(outcome.Events, events.Record{Event: event})
	}
	outcome.List = state.List(command.Env.List)
	command.Done(command.Reply(outcome))
}
