package client

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/replay"
)

const (
	// recheckEvery bounds the delay when the last live event was lost.
	recheckEvery = 2 * time.Second
	// retryEvery paces a watcher that waits for a ledger or a server.
	retryEvery = 100 * time.Millisecond
)

// Watch says which events to follow.
type Watch struct {
	replay.EventFilter
	// From is the first seq wanted. Zero means only what comes from now on.
	From uint64
	// Prev, if given, is the hash of the event before From. If the ledger has
	// another one there, as after a restore, the watch fails with Stale.
	Prev string
	// Live, if set, is told when the watch has caught up, and when it has lost
	// the ledger. It keeps trying either way.
	Live func(live bool)
}

// Watch yields events in order, with no gap and no repeat, across restarts and
// failovers. It ends without an error when ctx does.
func (c *Client) Watch(ctx context.Context, watch Watch) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		w := watcher{Watch: watch, client: c, yield: yield}
		err := watch.Check()
		for err == nil && !w.done && ctx.Err() == nil {
			err = w.follow(ctx)
			if cause, ok := errors.AsType[*local.OutOfReach](err); ok && cause.Lasting && !w.followed {
				err = cause.Cause
				break
			}
			// A watcher of a ledger that does not exist yet has missed nothing.
			w.setLive(errors.Is(err, transport.ErrNoLedger))
			if !w.done && (!transport.HasCode(err) || errors.Is(err, commands.Unavailable)) {
				err = nil
				_ = wait.Sleep(ctx, retryEvery)
			}
		}
		if err != nil && !w.done && ctx.Err() == nil {
			yield(events.Record{}, err)
		}
	}
}

// watcher keeps From and Prev at the next event that is due.
type watcher struct {
	Watch
	client     *Client
	yield      func(events.Record, error) bool
	done, live bool
	// followed says that it has had a connection, and so may get one again.
	followed bool
}

// follow delivers events for as long as one connection lasts.
func (w *watcher) follow(ctx context.Context) error {
	feed, err := w.client.transport.Subscribe(ctx, transport.AnyEvent)
	switch {
	case errors.Is(err, transport.ErrNotLive):
		err := w.catchUp(ctx)
		w.done = w.done || err == nil
		return err
	case errors.Is(err, transport.ErrNoLedger):
		w.From = max(w.From, 1)
		return err
	case err != nil:
		return err
	}
	defer feed.Close()
	w.followed = true
	// The subscription comes before the history, so that no event falls between the two.
	recheck := time.NewTicker(recheckEvery)
	defer recheck.Stop()
	for err = w.catchUp(ctx); err == nil && !w.done; {
		w.setLive(true)
		raw, ended := feed.Next(ctx, recheck.C)
		if ended != nil {
			return ended
		}
		record, unreadable := events.Read(raw)
		switch {
		case unreadable == nil && record.Seq < w.From: // the history has given it already
		case unreadable == nil && record.Seq == w.From && record.Prev == w.Prev:
			w.deliver(record)
			recheck.Reset(recheckEvery)
		default: // a gap, a foreign message, or silence
			err = w.catchUp(ctx)
		}
	}
	return err
}

// catchUp delivers what the history has from From on. All lists are read,
// because only the whole chain shows a gap.
func (w *watcher) catchUp(ctx context.Context) error {
	if w.From == 0 {
		head, err := w.client.Head(ctx)
		if err == nil {
			w.From, w.Prev = head.Seq+1, head.Hash
		}
		return err
	}
	for {
		history := replay.History{EventFilter: replay.EventFilter{AllLists: true}, Cursor: w.From}
		page, err := call(ctx, w.client, api.History, history)
		if err != nil {
			return err
		}
		prev := page.Head.Hash
		if len(page.Events) > 0 {
			prev = page.Events[0].Prev
		}
		if w.From > page.Head.Seq+1 || w.Prev != "" && w.Prev != prev {
			return commands.Stale.
				Errorf("the position %d is not in this ledger's history, which ends at %d", w.From, page.Head.Seq).
				WithHint("The ledger may have been restored. Rebuild what you derive from it, with --from 1.")
		}
		w.Prev = prev
		for _, record := range page.Events {
			w.deliver(record)
			if w.done {
				return nil
			}
		}
		if page.Next == 0 {
			return nil
		}
	}
}

func (w *watcher) deliver(record events.Record) {
	w.From, w.Prev = record.Seq+1, record.Hash
	if w.Match(&record.Event, w.client.options.List) {
		w.done = !w.yield(record, nil)
	}
}

func (w *watcher) setLive(live bool) {
	if live != w.live && w.Live != nil && !w.done {
		w.Live(live)
	}
	w.live = live
}
