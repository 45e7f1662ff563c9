package transport

import (
	"context"
	"errors"
	"sync"
	"time"
)

// FeedBuffer is how far a reader may lag before its feed drops events.
const FeedBuffer = 1024

// Queue is a Feed to which a transport offers events.
type Queue struct {
	events chan []byte
	ended  chan struct{}
	close  func()
}

// NewQueue returns an empty feed, which calls unsubscribe once it is closed.
func NewQueue(unsubscribe func()) *Queue {
	q := &Queue{events: make(chan []byte, FeedBuffer), ended: make(chan struct{})}
	q.close = sync.OnceFunc(func() {
		close(q.ended)
		unsubscribe()
	})
	return q
}

// Offer adds an event, or drops it if the reader lags.
func (q *Queue) Offer(raw []byte) {
	select {
	case q.events <- raw:
	default:
	}
}

// Next implements Feed.
func (q *Queue) Next(ctx context.Context, timeout <-chan time.Time) ([]byte, error) {
	select {
	case raw := <-q.events:
		return raw, nil
	case <-timeout:
		return nil, nil
	case <-q.ended:
		return nil, errors.New("the feed has ended")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Drain implements Feed.
func (q *Queue) Drain() {
	for len(q.events) > 0 {
		<-q.events
	}
}

// Close implements Feed. The transport calls it too, when its connection ends.
func (q *Queue) Close() { q.close() }
