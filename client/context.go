package client

import (
	"context"

	"github.com/taskledger/taskledger/internal/transport"
)

type requestIDKey struct{}

// WithRequestID sets the UUID of the command that is called with the context.
// Calling again with the same UUID, even from another process, gives the first
// call's outcome and changes nothing.
func WithRequestID(ctx context.Context, uuid string) context.Context {
	return context.WithValue(ctx, requestIDKey{}, uuid)
}

// WithProgress has slow calls report how far they have got.
func WithProgress(ctx context.Context, report func(done, total uint64)) context.Context {
	return transport.WithProgress(ctx, report)
}

// WithMasked has a call say that text with the shape of a credential was stored as [redacted].
// Before the call returns, tell gets the kinds, such as "GitHub token". See Options.AllowSecrets.
func WithMasked(ctx context.Context, tell func(kinds []string)) context.Context {
	return transport.WithMasked(ctx, tell)
}

func requestIDOf(ctx context.Context) string {
	id, _ := ctx.Value(requestIDKey{}).(string)
	return id
}
