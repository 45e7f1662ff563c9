package backup

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/replay"
)

const (
	// pause is the time between two segments. Events that share one compress far better.
	pause = 3 * time.Second
	// fullBatch is how many bytes of events are written without waiting for the pause to end.
	fullBatch = 4 << 20
	// mostHeld bounds the memory for events that wait. Past it, they are read from the log again.
	mostHeld = 32 << 20
	// patience is how long a server that is leaving waits for the backup's disk.
	patience = 10 * time.Second
)

// Follower backs up one ledger as it grows, on a goroutine of its own.
type Follower struct {
	folder local.Folder
	mirror mirror
	log    *slog.Logger
	// nowhere is why there is no place for a backup, if one is wanted.
	nowhere error

	changed, full chan struct{}
	closing, done chan struct{}
	cancel        context.CancelFunc
	// tried is closed after the first round. If that succeeded, first is the path of its backup.
	tried chan struct{}
	first string

	mu   sync.Mutex
	news news
}

// NewFollower returns one for a ledger of the folder, whose storage.Log has the ID stream. It does
// nothing if the folder is not to be backed up.
func NewFollower(folder local.Folder, ledger string, stream int64, log *slog.Logger) *Follower {
	place, err := folder.BackupPlace()
	return &Follower{
		folder: folder, mirror: mirror{place: place, ledger: ledger, stream: stream}, log: log, nowhere: err,
		changed: make(chan struct{}, 1), full: make(chan struct{}, 1),
		closing: make(chan struct{}), done: make(chan struct{}), tried: make(chan struct{}),
	}
}

func (f *Follower) off() bool { return f.mirror.place.Root == "" }

// Start brings the backup up to a ledger, and keeps it there until Close.
func (f *Follower) Start(ledger *replay.Ledger) {
	if f.off() {
		f.report(f.nowhere)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.news.ledger == nil {
		f.news = news{ledger: ledger, after: ledger.Head}
	}
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(context.Background())
	signal(f.changed)
	go f.run(ctx)
}

// Committed takes a ledger's newest events, once they are durable. It only copies them.
func (f *Follower) Committed(ledger *replay.Ledger, records []events.Record) {
	if f.off() {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.news.ledger = ledger
	if len(f.news.lines) == 0 {
		f.news.after = events.Head{Seq: records[0].Seq - 1, Hash: records[0].Prev}
	}
	for i := range records {
		f.news.add(&records[i])
	}
	if len(f.news.lines) > mostHeld {
		f.news = news{ledger: ledger, after: ledger.Head}
	} else if len(f.news.lines) > fullBatch {
		signal(f.full)
	}
	signal(f.changed)
}

// First waits for the round that Start began. It gives the path of a backup that has all that the
// ledger had then, or "" if there is none.
func (f *Follower) First(ctx context.Context) string {
	if f.off() {
		return ""
	}
	select {
	case <-f.tried:
		return f.first
	case <-ctx.Done():
		return ""
	}
}

// Last gives, after Close, the path of the backup that was added to last, or "".
func (f *Follower) Last() string {
	if !closed(f.done) {
		return ""
	}
	return f.mirror.backup.Path
}

// Close writes the last events.
func (f *Follower) Close() {
	if f.off() {
		return
	}
	defer f.cancel()
	close(f.closing)
	select {
	case <-f.done:
	case <-time.After(patience):
		f.log.Warn("left before the backup was complete")
	}
}

func (f *Follower) run(ctx context.Context) {
	defer close(f.done)
	var spare []byte
	tried := sync.OnceFunc(func() { close(f.tried) })
	for last := false; !last; {
		select {
		case <-f.changed:
		case <-f.closing:
			last = true
		}
		n := f.take(spare)
		spare = n.lines
		if n.ledger.Head.Seq == 0 {
			tried()
			continue
		}
		if n.ledger.Head != f.mirror.head || !f.mirror.untouched() {
			err := f.mirror.update(ctx, &n)
			if err != nil && !last {
				signal(f.changed)
			}
			f.report(err)
			if err == nil && !closed(f.tried) {
				f.first = f.mirror.backup.Path
			}
		}
		tried()
		select {
		case <-time.After(pause):
		case <-f.full:
		case <-f.closing:
		}
	}
}

// take gives the news so far, and has the next be gathered in spare.
func (f *Follower) take(spare []byte) news {
	f.mu.Lock()
	defer f.mu.Unlock()
	n := f.news
	f.news = news{ledger: n.ledger, after: n.ledger.Head, batch: batch{lines: spare[:0]}}
	return n
}

// report leaves word for doctor and report, if anything has changed.
func (f *Follower) report(failure error) {
	old := f.folder.BackupState(f.mirror.ledger)
	state := local.BackupState{Roots: old.Roots, Path: f.mirror.backup.Path}
	if root := f.mirror.place.Root; state.Path != "" && !slices.Contains(state.Roots, root) {
		state.Roots = append(state.Roots, root)
	}
	if failure != nil {
		state.Failure, state.Since = failure.Error(), old.Since
	}
	if failure != nil && old.Failure == "" {
		state.Since = events.TimeOf(time.Now())
		f.log.Warn("the backup is failing", "error", failure)
	}
	if !reflect.DeepEqual(state, old) {
		_ = f.folder.SaveBackupState(f.mirror.ledger, state) // the folder may be gone, or its disk full
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
