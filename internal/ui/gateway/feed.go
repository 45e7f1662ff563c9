package gateway

import (
	"context"
	"fmt"
	"sync"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/replay"
)

// recentBytes is about how much of a ledger's end is kept for its streams. One that lags further
// reads the history.
const recentBytes = 4 << 20

// A frame is an event as a stream sends it.
type frame struct {
	event events.Event // without its data
	text  []byte
}

func frameOf(record *events.Record) frame {
	text := fmt.Appendf(nil, "id: %d\ndata: %s\n\n", record.Seq, record.Raw)
	return frame{events.Event{Envelope: record.Envelope}, text}
}

// feed follows a ledger once for all its streams. Each takes from it at its own pace, so none can
// hold up another.
type feed struct {
	ctx    context.Context
	client *client.Client

	mu      sync.Mutex
	current *tail
}

// tail is the end of one unbroken history.
type tail struct {
	mu     sync.Mutex
	first  uint64 // the seq of frames[0]
	frames []frame
	bytes  int
	// grown is closed at the next event. It is nil while no stream waits.
	grown chan struct{}
	// ended is closed once the ledger cannot be followed, as when its history was replaced.
	ended chan struct{}
}

// follow gives the ledger's tail, which begins after head if there is none yet.
func (f *feed) follow(head events.Head) *tail {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil {
		return f.current
	}
	t := &tail{first: head.Seq + 1, ended: make(chan struct{})}
	f.current = t
	go func() {
		all := client.Watch{EventFilter: replay.EventFilter{AllLists: true}, From: head.Seq + 1, Prev: head.Hash}
		for record, err := range f.client.Watch(f.ctx, all) {
			if err == nil {
				t.add(frameOf(&record))
			}
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.current = nil
		close(t.ended)
	}()
	return t
}

func (t *tail) add(next frame) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.frames, t.bytes = append(t.frames, next), t.bytes+len(next.text)
	// What came before a redaction may hold the text, and is read from the history from now on.
	for t.bytes > recentBytes || next.event.Type == events.LedgerRedacted && len(t.frames) > 1 {
		t.first, t.bytes, t.frames = t.first+1, t.bytes-len(t.frames[0].text), t.frames[1:]
	}
	if t.grown != nil {
		close(t.grown)
		t.grown = nil
	}
}

// from gives the frames from a seq on, or else a channel that is closed when there may be some.
// It gives neither if they are no longer kept.
func (t *tail) from(seq uint64) ([]frame, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case seq < t.first:
		return nil, nil
	case seq < t.first+uint64(len(t.frames)):
		return t.frames[seq-t.first:], nil
	case t.grown == nil:
		t.grown = make(chan struct{})
	}
	return nil, t.grown
}
