package inprocess

import (
	"context"
	"sync"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/transport"
)

// Feeds hands a writer's events to the subscribers in its own process. The zero Feeds is ready.
type Feeds struct {
	// subscribers holds a subscription for each *transport.Queue.
	subscribers sync.Map
}

type subscription struct {
	ledger    string
	eventType events.Type
}

// Publish tells subscribers of durable events, and waits for none.
func (f *Feeds) Publish(ledger string, records []events.Record) {
	for feed, wanted := range f.subscribers.Range {
		for i := range records {
			if wanted == (subscription{ledger, transport.AnyEvent}) ||
				wanted == (subscription{ledger, records[i].Type}) {
				feed.(*transport.Queue).Offer(records[i].Raw)
			}
		}
	}
}

// Writer is the way to a ledger that this process writes.
func Writer(dispatcher *dispatch.Dispatcher, feeds *Feeds, ledger string) transport.Transport {
	return writer{direct{dispatcher, ledger}, feeds}
}

type writer struct {
	direct
	feeds *Feeds
}

// Call begins nothing for a caller that has gone, such as the next round of a waiting claim.
func (w writer) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	if err := ctx.Err(); err != nil {
		return commands.AsError(err)
	}
	return w.direct.Call(ctx, op, request, read)
}

func (writer) Live() bool { return true }

func (w writer) Subscribe(_ context.Context, eventType events.Type) (transport.Feed, error) {
	var feed *transport.Queue
	feed = transport.NewQueue(func() { w.feeds.subscribers.Delete(feed) })
	w.feeds.subscribers.Store(feed, subscription{w.ledger, eventType})
	return feed, nil
}
