package httpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/transport"
)

// firstPatience is how long a command's first attempt waits for its reply. It doubles with each
// attempt that gets none.
const firstPatience = 5 * time.Second

var errSilent = errors.New("the server did not answer")

// Call implements transport.Transport.
func (c *Client) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	e := exchange{
		Attempts: transport.NewAttempts(op, request, c.timeout),
		client:   c, op: op, patience: firstPatience + request.Wait.Std(),
	}
	if op.Command == nil {
		e.patience = c.timeout // to begin a slow query again would only make it slower
	}
	return e.Run(ctx, func(body []byte) (final bool, err error) {
		reply, err := e.try(ctx, body)
		if err != nil {
			return transport.HasCode(err), err
		}
		err = read(reply)
		return transport.Answered(err), err
	})
}

// exchange is one call, with all its attempts.
type exchange struct {
	transport.Attempts
	client   *Client
	op       *api.Handler
	patience time.Duration
}

func (e *exchange) try(ctx context.Context, body []byte) (reply []byte, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(min(e.patience, time.Until(e.Deadline)), func() { cancel(errSilent) })
	defer silence.Stop()
	request, err := e.client.newRequest(ctx, http.MethodPost, e.op.Name, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.op.Command == nil {
		request.Header.Set(api.ProgressHeader, "1")
	}
	response, err := e.client.send(request)
	if err == nil {
		reply, err = readReply(ctx, response.Body, func() {
			silence.Reset(e.client.timeout)
			e.Extend()
		})
		_ = response.Body.Close()
	}
	if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
		e.Sent()
	}
	if err != nil && errors.Is(context.Cause(ctx), errSilent) {
		e.patience *= 2
		return nil, errSilent
	}
	return reply, err
}

// readReply reads a body, and passes on the lines before its reply, which say that a query is still running.
func readReply(ctx context.Context, body io.Reader, alive func()) ([]byte, error) {
	lines := bufio.NewReaderSize(body, 1<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("the reply was cut off: %w", err)
		}
		if line[0] == '{' {
			_, _ = lines.Peek(1) // the connection is used again only once its end has been seen
			return line, nil
		}
		alive()
		var done, total uint64
		_, err = fmt.Sscanf(string(line), "%d/%d", &done, &total)
		if err == nil && total > 0 {
			transport.Progress(ctx)(done, total)
		}
	}
}
