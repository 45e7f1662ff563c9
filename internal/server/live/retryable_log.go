package live

import (
	"context"
	"iter"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/storage"
)

// RetryableLog marks every failure of a log as worth a retry, since a restart, an election or the
// next writer may cure it. Damage, a full disk and a limit stay final.
func RetryableLog(log storage.Log) storage.Log { return retryableLog{log} }

type retryableLog struct{ log storage.Log }

func (r retryableLog) ID() int64 { return r.log.ID() }

func (r retryableLog) Append(ctx context.Context, after uint64, records []events.Record) error {
	return dispatch.Retryable(r.log.Append(ctx, after, records))
}

func (r retryableLog) AppendMark(ctx context.Context, after uint64, name string, data []byte) error {
	return dispatch.Retryable(r.log.AppendMark(ctx, after, name, data))
}

func (r retryableLog) Read(ctx context.Context, first, last uint64) iter.Seq2[storage.Message, error] {
	return func(yield func(storage.Message, error) bool) {
		r.log.Read(ctx, first, last)(func(message storage.Message, err error) bool {
			return yield(message, dispatch.Retryable(err))
		})
	}
}

func (r retryableLog) Head(ctx context.Context) (uint64, error) {
	head, err := r.log.Head(ctx)
	return head, dispatch.Retryable(err)
}

func (r retryableLog) Reopen(ctx context.Context, acknowledged events.Head) (storage.Log, error) {
	log, err := r.log.Reopen(ctx, acknowledged)
	if err != nil {
		return nil, dispatch.Retryable(err)
	}
	return retryableLog{log}, nil
}
