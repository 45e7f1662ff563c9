package natsbus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/transport"
)

const (
	// firstPatience is how long the first attempt waits for its reply. It
	// doubles with each attempt that gets none.
	firstPatience = 1500 * time.Millisecond
	// failoverTakes is how long silence on an external system is taken to mean a lost writer or
	// node, and not a slow one. Until then patience does not double, which would delay finding the next.
	failoverTakes = 15 * time.Second
	// A call that has lost calmAfter servers pauses before it starts the next, twice as long each time.
	calmAfter, firstCalm = 4, 250 * time.Millisecond
)

var errNoWriter = errors.New("no `taskledger serve` is writing this ledger")

// Call implements transport.Transport. In a folder with no ledger it gives transport.ErrNoLedger.
func (c *Client) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	return c.call(ctx, op, request, read, false)
}

// CreateAndCall is Call, but makes the folder's ledger if there is none.
func (c *Client) CreateAndCall(
	ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply,
) error {
	return c.call(ctx, op, request, read, true)
}

func (c *Client) call(
	ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply, create bool,
) error {
	e := exchange{
		Attempts: transport.NewAttempts(op, request, c.options.Timeout),
		client:   c,
		subject:  Subject(c.options.Ledger, op.Name),
		create:   create,
		writes:   op.Writes,
		began:    time.Now(),
		patience: firstPatience + request.Wait.Std(),
	}
	return e.Run(ctx, func(body []byte) (final bool, err error) {
		reply, err := e.try(ctx, body)
		if err != nil {
			return transport.HasCode(err) || errors.Is(err, transport.ErrNoLedger), err
		}
		err = read(reply)
		return transport.Answered(err), err
	})
}

// exchange is one call, with all its attempts.
type exchange struct {
	transport.Attempts
	client   *Client
	subject  string
	create   bool
	writes   bool
	began    time.Time
	patience time.Duration
	// lost counts the folder's servers that ended with the request unanswered.
	lost int
}

// connect is for an attempt that finds no connection.
func (e *exchange) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithDeadline(ctx, e.Deadline)
	defer cancel()
	// The request may be what has them killed, as for want of memory, which leaves nothing in the log.
	if e.lost >= calmAfter && wait.Sleep(ctx, firstCalm<<min(e.lost-calmAfter, 5)) != nil {
		return nil, e.errLost()
	}
	conn, err := e.client.connect(ctx, e.create)
	// A command that came after the crashes began is not their cause, and waits for the next server.
	if crashing, ok := errors.AsType[*local.Crashing](err); ok && (!e.writes || e.began.Before(crashing.Since)) {
		err = crashing.OutOfReach()
	}
	if outOfReach, ok := errors.AsType[*local.OutOfReach](err); ok {
		e.AddDoubt(outOfReach.Cause)
	}
	return conn, err
}

func (e *exchange) errLost() error {
	return fmt.Errorf("the server ended before it answered; its log is %s", e.client.options.Folder.Log())
}

// try makes one attempt, and joins the parts of its reply.
func (e *exchange) try(ctx context.Context, request []byte) (reply []byte, err error) {
	conn := e.client.open()
	if conn == nil {
		if conn, err = e.connect(ctx); err != nil {
			return nil, err
		}
	}
	for subject, data := e.subject, request; ; {
		part, err := e.ask(ctx, conn, subject, data)
		if err != nil {
			return nil, err
		}
		token := part.Header.Get(moreHeader)
		if token == gone {
			return nil, errors.New("the rest of the reply was lost")
		}
		if reply == nil {
			reply = part.Data
		} else {
			reply = append(reply, part.Data...)
		}
		if token == "" {
			return reply, nil
		}
		subject, data = Subject(e.client.options.Ledger, More), []byte(token)
		e.Extend()
		reportProgress(ctx, part)
	}
}

func reportProgress(ctx context.Context, part *nats.Msg) {
	var done, total uint64
	_, err := fmt.Sscanf(part.Header.Get(progressHeader), "%d/%d", &done, &total)
	if err == nil && total > 0 {
		transport.Progress(ctx)(done, total)
	}
}

// ask sends one message, and waits for its answer.
func (e *exchange) ask(ctx context.Context, conn *connection, subject string, data []byte) (*nats.Msg, error) {
	c := e.client
	ctx, cancel := context.WithTimeout(ctx, min(e.patience, time.Until(e.Deadline)))
	defer cancel()
	if c.Remote() {
		var release func()
		ctx, release = c.denials.guard(ctx, subject)
		defer release()
	}
	part, err := conn.RequestWithContext(ctx, subject, data)
	if !errors.Is(err, context.Canceled) {
		c.reconnector.Note(conn.Conn, err == nil)
	}
	switch {
	case err == nil:
	case errors.Is(context.Cause(ctx), commands.Unauthorized):
		return nil, context.Cause(ctx)
	case errors.Is(err, nats.ErrNoResponders) && c.dialOnly:
		return nil, commands.NotRunning.Errorf("%v", errNoWriter)
	case errors.Is(err, nats.ErrNoResponders):
		return nil, errNoWriter
	case errors.Is(err, nats.ErrReconnectBufExceeded):
		return nil, errors.New("cannot reach NATS")
	case errors.Is(err, nats.ErrConnectionClosed) && !c.Remote():
		e.lost, err = e.lost+1, e.errLost()
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the writer did not answer")
		if !c.Remote() || time.Since(e.began) > failoverTakes {
			e.patience *= 2
		}
	}
	e.Sent()
	return part, err
}
