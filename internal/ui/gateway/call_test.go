package gateway_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/internal/ui/gateway"
	"github.com/taskledger/taskledger/replay"
)

// slowLedger knows every token, and verifies until its caller has heard how far it has got.
type slowLedger struct {
	transport.Transport
	heard chan uint64
}

func (l slowLedger) Call(ctx context.Context, op *api.Handler, _ api.Request, read transport.ReadReply) error {
	switch op {
	case api.Whoami.Handler:
		return read([]byte(`{"result":{"name":"ann"}}`))
	case api.Verify.Handler:
		transport.Progress(ctx)(3, 4)
		select {
		case done := <-l.heard:
			return commands.Damaged.Errorf("after %d", done)
		case <-time.After(testbed.Patience):
		}
	}
	return commands.Invalid.Errorf("no answer")
}

func TestASlowQueryTellsItsProgressAndThenItsOutcome(t *testing.T) {
	t.Parallel()
	server := testbed.Must(gateway.Listen(gateway.Options{Address: "127.0.0.1:0", Log: slog.Default()}))(t)
	defer server.Close()
	ledger := slowLedger{heard: make(chan uint64, 100)}
	server.Start(gateway.Backend{Reach: func(string) transport.Transport { return ledger }})
	token := string(access.NewSecret("main", "ann"))
	c := testbed.Open(t, client.Options{Dir: t.TempDir(), URL: server.URL, Token: token})
	ctx := transport.WithProgress(t.Context(), func(done, _ uint64) { ledger.heard <- done })
	_, err := c.Verify(ctx, replay.Verify{})
	if !errors.Is(err, commands.Damaged) || commands.AsError(err).Message != "after 3" {
		t.Fatalf("got %v", err)
	}
}
