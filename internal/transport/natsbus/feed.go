package natsbus

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/transport"
)

// feed lasts as long as one connection.
type feed struct {
	conn         *connection
	subscription *nats.Subscription
	messages     chan *nats.Msg
}

// Subscribe implements transport.Transport.
func (c *Client) Subscribe(ctx context.Context, eventType events.Type) (transport.Feed, error) {
	dialing, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	conn, err := c.connect(dialing, false)
	if err != nil {
		return nil, err
	}
	if eventType == transport.AnyEvent {
		eventType = ">"
	}
	f := &feed{conn: conn, messages: make(chan *nats.Msg, transport.FeedBuffer)}
	f.subscription, err = conn.ChanSubscribe(EventSubject(c.options.Ledger, "*", eventType), f.messages)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *feed) Next(ctx context.Context, timeout <-chan time.Time) ([]byte, error) {
	select {
	case msg := <-f.messages:
		return msg.Data, nil
	case <-timeout:
		return nil, nil
	case <-f.conn.ended:
		return nil, nats.ErrConnectionClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *feed) Drain() {
	for len(f.messages) > 0 {
		<-f.messages
	}
}

func (f *feed) Close() { _ = f.subscription.Unsubscribe() } // it fails only on a closed connection
