package live

import (
	"context"
	"os"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/version"
	"github.com/taskledger/taskledger/replay"
)

func provide(d *dispatch.Dispatcher) {
	d.ProvideTails()
	dispatch.Provide(d, api.Verify, verify)
	dispatch.Provide(d, api.Restore, restore)
	dispatch.Provide(d, api.Redact, cannotRedact)
	dispatch.Provide(d, api.Hello, hello)
	dispatch.Provide(d, api.Status, status)
	dispatch.Provide(d, api.CreateToken, createToken)
	dispatch.Provide(d, api.RevokeToken, revokeToken)
}

// engineOf gives nil for a read of a ledger that does not exist.
func engineOf(scope dispatch.Scope) *engine.Engine {
	found, _ := scope.Target.(ledger)
	return found.engine
}

// verify adds a full replay of the log to the query's own checks.
func verify(ctx context.Context, scope dispatch.Scope, query replay.Verify) (replay.Verified, error) {
	writer := engineOf(scope)
	if writer == nil {
		return query.Answer(ctx, scope.View)
	}
	replayed, err := writer.Verify(ctx, scope.Progress)
	if err != nil {
		return replay.Verified{}, err
	}
	verified, err := query.Answer(ctx, scope.View)
	verified.Strangers, verified.Rebuilt = replayed.Foreign, replayed.Rebuilt
	return verified, err
}

func restore(ctx context.Context, scope dispatch.Scope, part api.RestorePart) (api.RestorePlace, error) {
	return engineOf(scope).Restore(ctx, part, scope.Env)
}

// cannotRedact answers unless the server has the stream's files, and provides the operation itself.
func cannotRedact(context.Context, dispatch.Scope, api.Redaction) (api.Redacted, error) {
	return api.Redacted{}, commands.Invalid.Errorf("a stream on an external NATS system cannot be rewritten").
		WithHint("Export the ledger, run `taskledger redact --file` on that, " +
			"and restore the result under a new --ledger.")
}

// hello notes only that a session is closing: dispatch has already noted that it called.
func hello(_ context.Context, scope dispatch.Scope, hello query.Hello) (struct{}, error) {
	if writer := engineOf(scope); writer != nil && hello.Leaving {
		writer.Presence.Left(scope.Env)
	}
	return struct{}{}, nil
}

func status(_ context.Context, scope dispatch.Scope, _ struct{}) (api.Writer, error) {
	writer := api.Writer{PID: os.Getpid(), Version: version.Version, Seq: scope.Head.Seq}
	if scope.Damage != nil {
		writer.Damage = scope.Damage.Error()
	}
	if ahead := scope.State.Time.Sub(scope.Now); ahead > commands.ClockSlack {
		writer.Ahead = events.Duration(min(ahead, events.MaxDuration).Round(time.Second))
	}
	return writer, nil
}
