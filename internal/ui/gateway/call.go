package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/transport"
)

// call passes a request to its ledger, and the reply back as it is.
func call(w http.ResponseWriter, r *http.Request, h *holder) error {
	op, err := api.Lookup(r.PathValue("operation"))
	if err != nil {
		return err
	}
	request, err := readRequest(w, r)
	if err != nil {
		return err
	}
	if op.Writes && request.ID == "" {
		request.ID = uuid.NewString() // the way to a cluster's writer may have to retry
	}
	ctx, done := r.Context(), func() bool { return false }
	if r.Header.Get(api.ProgressHeader) != "" {
		ctx, done = tellProgress(ctx, w)
	}
	reply, refusal := transport.Relay(ctx, h.transport, op, request)
	if begun := done(); begun {
		writeLine(w, reply)
	} else {
		answer(w, reply, refusal)
	}
	return nil
}

func readRequest(w http.ResponseWriter, r *http.Request) (request api.Request, err error) {
	var body []byte
	if r.ContentLength <= events.MaxRequest {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, events.MaxRequest))
	}
	if _, overran := errors.AsType[*http.MaxBytesError](err); overran || r.ContentLength > events.MaxRequest {
		return request, commands.TooLarge.Errorf("the request is longer than the limit of 1 MiB").
			WithHint("Split it into several commands.")
	} else if err != nil {
		return request, commands.Unavailable.Errorf("the request did not arrive whole: %v", err).
			WithHint("Send it again.")
	}
	request, err = api.DecodeRequest(body)
	if errors.Is(err, commands.Invalid) {
		err = commands.AsError(err).WithHint(`Send one JSON object, with the operation's fields in "args".`)
	}
	return request, err
}

// tellProgress writes a line each second until done is called, so that the caller of a slow query
// knows that it is being answered. Done reports whether that has begun the response.
func tellProgress(ctx context.Context, w http.ResponseWriter) (_ context.Context, done func() bool) {
	var reached, total atomic.Uint64
	finished, stopped := make(chan struct{}), make(chan struct{})
	start := time.AfterFunc(time.Second, func() {
		defer close(stopped)
		w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the lines back
		for {
			writeLine(w, fmt.Appendf(nil, "%d/%d", reached.Load(), total.Load()))
			_ = http.NewResponseController(w).Flush()
			select {
			case <-finished:
				return
			case <-time.After(time.Second):
			}
		}
	})
	ctx = transport.WithProgress(ctx, func(n, of uint64) {
		reached.Store(n)
		total.Store(of)
	})
	return ctx, func() bool {
		close(finished)
		begun := !start.Stop()
		if begun {
			<-stopped
		}
		return begun
	}
}
