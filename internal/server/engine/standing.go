package engine

import (
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Standing is View for an engine that only follows its log: it holds what CatchUp has read.
func (e *Engine) Standing() replay.View {
	return replay.View{Ledger: e.Ledger(), Clock: projections.Clock{Now: e.clock()}}
}

// Foreign counts the foreign messages that have been read. It must not be called while Run runs.
func (e *Engine) Foreign() int { return e.journal.ForeignMessages() }
