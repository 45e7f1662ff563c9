package mcp

import (
	"cmp"
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/system/keepalive"
)

// partingTime bounds the calls at the end. Leases cover what it cuts off.
const partingTime = 3 * time.Second

// learnName introduces the connection at the first message that names the host.
// Which that is depends on the protocol's version.
func (c *connection) learnName(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		select {
		case <-c.introduced:
		default:
			if from, ok := request.(interface{ ClientInfo() *sdk.Implementation }); ok && from.ClientInfo() != nil {
				c.introduce(from.ClientInfo())
			}
		}
		return next(ctx, method, request)
	}
}

// introduce names the connection, so that it has the same name after a restart.
func (c *connection) introduce(host *sdk.Implementation) {
	c.introduction.Do(func() {
		defer close(c.introduced)
		name := c.shell.ConnectionName(cmp.Or(cmp.Or(host, &sdk.Implementation{}).Name, "mcp"))
		if named, err := c.shell.As(name); err == nil && !c.options.Named {
			c.ledger = named
		}
	})
}

// stayPresent has other agents see this one as connected while it is active, until ctx ends.
func (c *connection) stayPresent(ctx context.Context, active func() bool) {
	select {
	case <-c.introduced:
		hello := func(time.Time) {
			if active() {
				_, _ = client.Query(ctx, c.ledger, query.Hello{}) // the next one may get through
			}
		}
		hello(time.Now())
		keepalive.Run(ctx, api.HelloEvery, nil, hello)
	case <-ctx.Done():
	}
}

func (c *connection) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, partingTime)
	defer cancel()
	select {
	case <-c.introduced:
		c.held.giveBack(ctx)
		_, _ = client.Query(ctx, c.ledger, query.Hello{Leaving: true}) // silence says the same, later
	default:
	}
}
