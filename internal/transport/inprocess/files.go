package inprocess

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/readonly"
	"github.com/taskledger/taskledger/internal/transport"
)

// restFor is how long queries and watchers leave a server that is out of reach alone. An export is
// many queries, and each would otherwise try to start one.
const restFor = 3 * time.Second

// OrFiles answers queries from the folder's files while t has no server within reach.
func OrFiles(t transport.Transport, folder local.Folder, ledger string) transport.Transport {
	return &orFiles{
		Transport: t, folder: folder,
		files: sync.OnceValue(func() direct { return direct{readonly.New(folder, ledger), ledger} }),
	}
}

type orFiles struct {
	transport.Transport
	folder local.Folder
	files  func() direct
	last   atomic.Pointer[failure]
}

type failure struct {
	cause *local.OutOfReach
	at    time.Time
}

func (o *orFiles) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	needsServer := op.Writes || op.Query == nil
	cause := o.recent()
	if cause == nil || needsServer {
		err := o.Transport.Call(ctx, op, request, read)
		if cause = o.note(err); cause == nil {
			return err
		}
	}
	if needsServer || o.folder.CheckAccess() != nil || !o.folder.Exists() {
		return cause.Cause
	}
	return o.files().Call(ctx, op, request, read)
}

func (o *orFiles) Subscribe(ctx context.Context, eventType events.Type) (transport.Feed, error) {
	if cause := o.recent(); cause != nil {
		return nil, cause
	}
	feed, err := o.Transport.Subscribe(ctx, eventType)
	_ = o.note(err)
	return feed, err
}

func (o *orFiles) Close() {
	o.last.Store(nil) // so that later calls are refused
	o.Transport.Close()
}

// note remembers whether an attempt found the server out of reach, and gives the cause if so.
func (o *orFiles) note(err error) *local.OutOfReach {
	cause, ok := errors.AsType[*local.OutOfReach](err)
	if ok {
		o.last.Store(&failure{cause, time.Now()})
	} else if o.last.Load() != nil {
		o.last.Store(nil)
	}
	return cause
}

func (o *orFiles) recent() *local.OutOfReach {
	if last := o.last.Load(); last != nil && time.Since(last.at) < restFor {
		return last.cause
	}
	return nil
}
