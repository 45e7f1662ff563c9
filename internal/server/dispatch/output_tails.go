package dispatch

import (
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
)

// ProvideTails lets runs' supervisors pass the end of their output to other machines.
func (d *Dispatcher) ProvideTails() {
	d.tails.kept.limit = tailsKept
	Provide(d, api.ShareTail, d.tails.share)
	Provide(d, api.GetTail, d.tails.get)
}

// EditTails replaces the output that is kept of a ledger's runs with the copy that edit gives.
func (d *Dispatcher) EditTails(ledger string, edit func([]byte) []byte) {
	d.tails.kept.edit(func(key tailKey, tail api.Tail) api.Tail {
		if key.ledger == ledger {
			tail.Data = edit(tail.Data)
		}
		return tail
	})
}

// tails holds the end of the output of the runs that wrote last. It is never
// stored, since output may hold secrets.
type tails struct{ kept recent[tailKey, api.Tail] }

type tailKey struct {
	ledger, list string
	run          events.RunID
}

func (t *tails) share(_ context.Context, c Scope, tail api.Tail) (struct{}, error) {
	if _, err := c.Env.OwnRun(c.List(), tail.Run); err != nil {
		return struct{}{}, err
	}
	if len(tail.Data) > api.MaxTail {
		return struct{}{}, commands.TooLarge.Errorf("the tail has %d bytes, and the limit is 64 KiB", len(tail.Data)).
			WithHint("Send only the end.")
	}
	tail.From = max(tail.From, 0)
	t.kept.set(tailKey{c.LedgerName, c.ListName, tail.Run}, tail)
	return struct{}{}, nil
}

// get gives the zero Tail if there is none.
func (t *tails) get(_ context.Context, c Scope, wanted api.Tail) (api.Tail, error) {
	return t.kept.get(tailKey{c.LedgerName, c.ListName, wanted.Run}), nil
}
