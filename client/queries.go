package client

import (
	"context"
	"iter"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// Query answers any query of package replay, such as a replay.Why, with one
// request. The common ones have methods, which also fetch all their pages.
func Query[Q replay.Query[R], R any](ctx context.Context, c *Client, query Q) (result R, err error) {
	op, err := api.QueryOf[Q, R]()
	if err != nil {
		return result, err
	}
	return call(ctx, c, op, query, c.withOrigin)
}

// Get returns one task, deleted or not.
func (c *Client) Get(ctx context.Context, get replay.Get) (Task, error) {
	return call(ctx, c, api.Get, get)
}

// List returns the tasks that match, up to the limit if there is one. A long
// listing is fetched in pages, between which other agents' changes may show.
func (c *Client) List(ctx context.Context, list replay.List) (replay.Page, error) {
	all, err := call(ctx, c, api.List, list)
	for limit := list.Limit; err == nil && all.Next != 0 && (limit == 0 || len(all.Tasks) < limit); {
		list.Cursor, list.Limit = all.Next, max(limit-len(all.Tasks), 0)
		var page replay.Page
		page, err = call(ctx, c, api.List, list)
		all.Tasks, all.Next = append(all.Tasks, page.Tasks...), page.Next
	}
	return all, err
}

// Lists sums up every list of the ledger.
func (c *Client) Lists(ctx context.Context) (replay.Summaries, error) {
	return call(ctx, c, api.Lists, replay.Lists{})
}

// Graph returns the list's tasks and dependencies.
func (c *Client) Graph(ctx context.Context, graph replay.Graph) (replay.Diagram, error) {
	return call(ctx, c, api.Graph, graph)
}

// History yields the events that match, oldest first, up to the ledger's head
// at the time of the call. It ends after an error.
func (c *Client) History(ctx context.Context, history replay.History) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		var end uint64
		for query := history; ; {
			page, err := call(ctx, c, api.History, query)
			if err != nil {
				yield(events.Record{}, err)
				return
			}
			if end == 0 {
				end = page.Head.Seq
			}
			for _, record := range page.Events {
				if record.Seq > end {
					return
				}
				if !yield(record, nil) {
					return
				}
			}
			if page.Next == 0 || page.Next > end {
				return
			}
			query.Cursor = page.Next
		}
	}
}

// Head returns the ledger's last seq and hash.
func (c *Client) Head(ctx context.Context) (events.Head, error) {
	page, err := call(ctx, c, api.History, replay.History{Until: &replay.Point{}})
	return page.Head, err
}

// Why tells how a task came to its state, and what to do next. Its times are
// local unless a zone is given.
func (c *Client) Why(ctx context.Context, why replay.Why) (replay.Story, error) {
	if why.Zone == (replay.Zone{}) {
		why.Zone.Name, why.Zone.Offset = time.Now().Zone()
	}
	return call(ctx, c, api.Why, why)
}

// Diff returns what differs in the list between two points.
func (c *Client) Diff(ctx context.Context, diff replay.Diff) (replay.Changes, error) {
	return call(ctx, c, api.Diff, diff)
}
