package engine

import (
	"context"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/storage"
)

// Reread returns a journal at the start of the log, to read beside the running writer.
func (e *Engine) Reread(ctx context.Context) (*storage.Journal, error) {
	return e.journal.Reopen(ctx, e.Ledger().Head)
}

// Retire says that another engine is about to take this one's place, perhaps on other files. From
// then on, callers get api.ErrSwitching. It is called once, before Run is ended.
func (e *Engine) Retire() { close(e.retired) }

func (e *Engine) errRetired() error {
	select {
	case <-e.retired:
		return api.ErrSwitching
	default:
		return nil
	}
}

// turnAwayStragglers answers the calls that were queued just as a retired engine stopped. No Run
// will take them.
func (e *Engine) turnAwayStragglers() {
	for !e.writing.Load() && e.errRetired() != nil {
		select {
		case call := <-e.queue:
			call.Done(nil, api.ErrSwitching)
		default:
			return
		}
	}
}
