package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Call is a command on its way through the writer.
type Call struct {
	// ID is the command's UUID, and Digest stands for its request.
	ID, Digest string
	Command    commands.Command
	// Env describes the caller. The writer sets the time.
	Env commands.Env
	// Wait lets a claim that finds nothing ready be parked for this long. It is
	// then refused as before, but at the moment when trying again is worth it.
	Wait time.Duration
	// Reply makes the caller's answer from the outcome.
	Reply func(commands.Outcome) (any, error)
	// Done gets the answer, once. It must not block.
	Done func(result any, err error)

	result any
	err    error
}

// Submit queues a call, or turns it away at once.
func (e *Engine) Submit(call *Call) {
	if !e.writing.Load() {
		call.Done(nil, e.errStopped(nil))
		return
	}
	select {
	case e.queue <- call:
		e.turnAwayStragglers()
	default:
		call.Done(nil, commands.Unavailable.Errorf("the writer is overloaded: %d commands are waiting", queueSize).
			WithHint("Try again shortly, or spread the work over more ledgers."))
	}
}

// next takes the call whose turn it is, or nil if none waits.
func (e *Engine) next() *Call {
	if len(e.deferred) > 0 {
		call := e.deferred[0]
		e.deferred = e.deferred[1:]
		return call
	}
	select {
	case call := <-e.queue:
		return call
	default:
		return nil
	}
}

// decision asks the rules. They change at most a fork of state, so a panic fails only the call.
func (e *Engine) decision(call *Call, state *projections.State) (_ commands.Decision, err error) {
	defer api.Recover(&err, e.options.Log, "the command")
	return commands.Decide(call.Command, state, call.Env)
}

// result makes the call's answer. Its events stand even if that fails.
func (e *Engine) result(call *Call, outcome commands.Outcome) (_ any, err error) {
	defer api.Recover(&err, e.options.Log, "the reply to the command, which may have happened,")
	return call.Reply(outcome)
}

// repeat answers a call whose events are already in the log.
func (e *Engine) repeat(ctx context.Context, call *Call, receipt projections.Receipt) (any, error) {
	if receipt.Request != call.Digest && receipt.Request != events.RedactedRequest {
		return nil, commands.Invalid.Errorf("the request ID %s was already used for a different request", call.ID).
			WithHint("Use a new UUID for each command, and the same one only to retry it.")
	}
	ledger := e.Ledger()
	outcome, err := pastOutcome(ctx, ledger, call.Env.List, receipt)
	if err != nil {
		return nil, cmp.Or(e.errRetired(), err)
	}
	outcome.Clock = e.viewClock()
	return e.result(call, outcome)
}

// pastOutcome shows the tasks of an earlier command as it left them.
func pastOutcome(
	ctx context.Context,
	ledger *replay.Ledger,
	listName string,
	receipt projections.Receipt,
) (commands.Outcome, error) {
	outcome := commands.Outcome{State: ledger.State}
	list := ledger.State.List(listName)
	var seqs []uint64
	for seq := range ledger.ListSeqs(nil, receipt.First, receipt.Last) {
		seqs = append(seqs, seq)
	}
	var earlier []*projections.Task
	seen := map[events.TaskID]bool{}
	for record, err := range ledger.Log.Read(ctx, seqs) {
		if err != nil {
			return outcome, err
		}
		outcome.Events = append(outcome.Events, record)
		if task := list.Task(record.Task); task != nil && task.Version > receipt.Last && !seen[task.ID] {
			seen[task.ID] = true
			then, err := ledger.TaskAt(ctx, task, receipt.Last)
			if err != nil {
				return outcome, err
			}
			earlier = append(earlier, then)
		}
	}
	outcome.List = list.Showing(earlier)
	return outcome, nil
}
