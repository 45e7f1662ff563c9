package transport

import (
	"bytes"
	"context"
	"fmt"

	"github.com/segmentio/encoding/json"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
)

// finalError is a failure that the writer says is not worth another attempt.
type finalError struct{ error }

// Call is Transport.Call with an operation's types. It fills in the request's arguments.
func Call[Req, Res any](
	ctx context.Context, t Transport, op api.Op[Req, Res], request api.Request, args *Req,
) (none Res, err error) {
	var reply api.Reply[Res]
	if request.Args, err = events.Marshal(args); err != nil {
		return none, commands.Invalid.Errorf("the request cannot be encoded: %v", err).
			WithHint("Check that metadata values are JSON.")
	}
	err = t.Call(ctx, op.Handler, request, func(body []byte) error {
		reply = api.Reply[Res]{}
		if err := json.Unmarshal(body, &reply); err != nil {
			return fmt.Errorf("the reply cannot be read: %w", err)
		}
		switch {
		case reply.Error == nil:
			return nil
		case reply.Final:
			return finalError{reply.Error}
		}
		return reply.Error
	})
	TellMasked(ctx, reply.Masked)
	if final, ok := err.(finalError); ok { //nolint:errorlint // a transport returns it as it is
		return none, final.error
	} else if err != nil {
		return none, err
	}
	return reply.Result, nil
}

// Relay is Transport.Call for a server that passes a request on. It gives the body of a reply in any
// case, and the refusal in it if there is one.
func Relay(ctx context.Context, t Transport, op *api.Handler, request api.Request) ([]byte, *commands.Error) {
	var last []byte
	err := t.Call(ctx, op, request, func(body []byte) error {
		last = body
		if reply := failureIn(body); reply.Final {
			return finalError{reply.Error}
		} else if reply.Error != nil {
			return reply.Error
		}
		return nil
	})
	if err == nil {
		return last, nil
	}
	final, isFinal := err.(finalError) //nolint:errorlint // a transport returns it as it is
	if isFinal {
		err = final.error
	}
	refusal := commands.AsError(err)
	return api.EncodeReply(api.Reply[any]{Error: refusal, Final: isFinal, Masked: failureIn(last).Masked}), refusal
}

// RefusalIn gives the error in the body of a reply, or nil.
func RefusalIn(body []byte) *commands.Error { return failureIn(body).Error }

// failureIn decodes a reply only if it has no result, which may be large.
func failureIn(body []byte) (reply api.Reply[struct{}]) {
	if bytes.HasPrefix(body, []byte(`{"error":`)) {
		_ = json.Unmarshal(body, &reply) // the server has encoded it
	}
	return reply
}

// ErrClosed refuses a call on a transport that has been closed.
func ErrClosed() error {
	return commands.Unavailable.Errorf("the client is closed").WithHint("Open a new one.")
}
