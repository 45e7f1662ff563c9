// Package readonly answers queries from a ledger's files, for a caller that can have no server. It
// writes nothing and takes no lock, so a server may be at work there meanwhile.
package readonly

import (
	"context"
	"sync"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage/natsfile"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
	"github.com/taskledger/taskledger/replay"
)

// New returns a dispatcher for one of a folder's ledgers. It reads nothing until the first query.
func New(folder local.Folder, name string) *dispatch.Dispatcher {
	l := &ledger{folder: folder, name: name, files: natslog.FilesOf(folder.Store(), name)}
	d := dispatch.New(func(string, bool) (dispatch.Ledger, error) { return l, nil })
	dispatch.Provide(d, api.Verify, l.verify)
	return d
}

// ledger is a dispatch.Ledger that follows the files, as a standby follows a stream.
type ledger struct {
	folder local.Folder
	name   string
	files  natsfile.Files

	mu       sync.Mutex
	follower *engine.Engine
	stream   int64 // the ID of the one that it follows
}

func (*ledger) Err() error           { return nil }
func (*ledger) Saw(commands.Env)     {}
func (*ledger) Tokens() access.Table { return nil }

func (*ledger) Submit(command dispatch.Command) {
	command.Done(nil, dispatch.ErrNotLive(command.Operation))
}

func (l *ledger) View(ctx context.Context) (replay.View, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.catchUp(ctx); err != nil {
		l.follower = nil
		return replay.View{}, err
	}
	return l.follower.Standing(), l.follower.Err()
}

func (l *ledger) catchUp(ctx context.Context) error {
	if err := l.checkFolder(); err != nil {
		return err
	}
	// The head comes first, so that it cannot be ahead of what is read.
	acknowledged, err := l.folder.Acknowledged(l.name)
	if err != nil {
		return err
	}
	// A repair or a redaction puts another stream in its place.
	if stream := l.files.ID(); l.follower == nil || stream != l.stream {
		l.stream = stream
		l.follower, err = l.open(ctx, acknowledged, snapshot.Preload(l.folder.Snapshot(l.name)))
		return err
	}
	if err := l.follower.CatchUp(ctx); err != nil {
		return err
	}
	return l.follower.Expect(ctx, acknowledged)
}

// checkFolder refuses files that would give a wrong answer.
func (l *ledger) checkFolder() error {
	if _, err := l.folder.Format(); err != nil {
		return err
	}
	if l.folder.HasUnfinishedRepair(l.name) {
		return commands.Unavailable.Errorf("a repair or a redaction of the ledger is not finished").
			WithHint("Run any command where a server can start, which finishes it.")
	}
	return nil
}

func (l *ledger) open(ctx context.Context, acknowledged events.Head, saved snapshot.File) (*engine.Engine, error) {
	log, err := l.files.OpenLog(acknowledged)
	if err != nil {
		return nil, err
	}
	return engine.Open(ctx, log, engine.Options{Acknowledged: acknowledged, Snapshot: saved})
}

// verify replays every event, where other queries start from the snapshot.
func (l *ledger) verify(ctx context.Context, scope dispatch.Scope, query replay.Verify) (replay.Verified, error) {
	fresh, err := l.open(ctx, scope.Head, snapshot.File{})
	if err != nil {
		return replay.Verified{}, err
	}
	scope.Ledger = fresh.Ledger()
	verified, err := query.Answer(ctx, scope.View)
	verified.Strangers = fresh.Foreign()
	return verified, err
}
