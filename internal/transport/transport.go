// Package transport is a client's side of the way to a ledger: the interface that the packages
// below it implement, and the retrying that they share.
package transport

import (
	"context"
	"errors"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
)

// Transport carries requests to one ledger, and its events back. It is safe for concurrent use.
type Transport interface {
	// Call sends a request until it is answered or time is up, and hands the body of each reply to
	// read. It returns what read made of the last one, or why there was none.
	Call(ctx context.Context, op *api.Handler, request api.Request, read ReadReply) error
	// Subscribe listens in all lists for new events of a type, or of AnyEvent. It creates no
	// ledger. It can fail with ErrNoLedger or ErrNotLive.
	Subscribe(ctx context.Context, eventType events.Type) (Feed, error)
	// Probe asks after the ledger's writer, and never starts one.
	Probe(ctx context.Context, caller api.Request) (Probed, error)
	// Live reports whether other callers can change the ledger, which is not so for an export.
	Live() bool
	// Remote reports whether the ledger's writer and its callers may be on other machines.
	Remote() bool
	// Close ends the connection, if there is one.
	Close()
}

// ReadReply decodes the body of a reply, and returns the error in it.
type ReadReply func(body []byte) error

// AnyEvent stands for every type of event.
const AnyEvent events.Type = ""

// Feed gives events as they happen. It can lose some, so a reader checks their seqs.
type Feed interface {
	// Next waits for the stored bytes of an event, and gives nil if timeout fires first. It fails
	// once the connection or ctx has ended.
	Next(ctx context.Context, timeout <-chan time.Time) ([]byte, error)
	// Drain drops the events that have arrived and not been read.
	Drain()
	Close()
}

// Probed is what could be found out about a ledger's writer. If none is running, only URL, Seq
// and Obstacle may be set.
type Probed struct {
	api.Writer
	Running bool
	// URL holds no credentials.
	URL string
	// Obstacle says why the caller can neither reach the folder's server nor start one.
	Obstacle *commands.Error
}

var (
	// ErrNoLedger says that nothing has been written in the folder yet.
	ErrNoLedger = errors.New("there is no ledger")
	// ErrNotLive says that there will be no new events.
	ErrNotLive = errors.New("the ledger is not live")
)

type progressKey struct{}

// WithProgress has slow calls report how far they have got.
func WithProgress(ctx context.Context, report func(done, total uint64)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress gives the function of WithProgress, or one that does nothing.
func Progress(ctx context.Context) func(done, total uint64) {
	if report, ok := ctx.Value(progressKey{}).(func(done, total uint64)); ok {
		return report
	}
	return func(_, _ uint64) {}
}

type maskedKey struct{}

// WithMasked has calls say what kinds of credential the ledger took out of their text.
func WithMasked(ctx context.Context, tell func(kinds []string)) context.Context {
	return context.WithValue(ctx, maskedKey{}, tell)
}

// TellMasked calls the function of WithMasked, if there is one and anything was masked.
func TellMasked(ctx context.Context, kinds []string) {
	if tell, ok := ctx.Value(maskedKey{}).(func(kinds []string)); ok && len(kinds) > 0 {
		tell(kinds)
	}
}
