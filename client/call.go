package client

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/transport"
)

// call sends a request until it is answered or time is up. Every attempt has
// the same UUID, so the command happens once.
func call[Req, Res any](
	ctx context.Context, c *Client, op api.Op[Req, Res], args Req, adjust ...func(*api.Request),
) (result Res, err error) {
	request := c.newRequest()
	if op.Writes {
		request.Under, request.AllowSecrets = c.Under(), c.options.AllowSecrets
		if request.ID, err = commandID(ctx); err != nil {
			return result, err
		}
	}
	for _, change := range adjust {
		change(&request)
	}
	result, err = transport.Call(ctx, c.transport, op, request, &args)
	if answer, ok := any(&result).(suggester); ok && err == nil {
		scope := sync.OnceValue(c.scope) // it looks at files, and many answers hold no command
		answer.RewriteCommands(func(line string) string { return scope().Command(line) })
	}
	return result, err
}

// newRequest says who is calling.
func (c *Client) newRequest() api.Request {
	return api.Request{List: c.options.List, Agent: c.options.Agent, Session: c.options.Session}
}

// commandID gives the UUID of WithRequestID, or else a new one.
func commandID(ctx context.Context) (string, error) {
	id := requestIDOf(ctx)
	if id == "" {
		return uuid.NewString(), nil
	}
	if uuid.Validate(id) != nil {
		return "", api.ErrRequestID(id)
	}
	return id, nil
}
