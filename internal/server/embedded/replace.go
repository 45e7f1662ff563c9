package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/system/disk"
	"github.com/taskledger/taskledger/replay"
)

// A repair or a redaction builds the new ledger in workDir/newDir, which is laid out like a ledger's
// folder. One rename, of workDir into keptDir or doomedDir, then decides that it has happened. The
// old files move in beside newDir, and the new ones take their place.
const (
	workDir = "repairing"
	newDir  = "new"
	// keptDir keeps what a repair replaced. What a redaction replaced is removed, with doomedDir.
	keptDir   = "damaged"
	doomedDir = "redacting"
)

// groupBytes is about how much of a new ledger shares an fsync.
const groupBytes = 1 << 20

// newLedger is a ledger that is being written in workDir, on a NATS server of its own.
type newLedger struct {
	folder  local.Folder
	name    string
	bus     *embeddedNATS
	journal *storage.Journal
	group   []events.Record
	bytes   int
}

// beginLedger makes an empty one. The caller stops its bus before the files move.
func beginLedger(ctx context.Context, folder local.Folder, name string) (*newLedger, error) {
	n := &newLedger{folder: local.Folder(folder.Path(workDir, newDir)), name: name}
	err := errors.Join(os.RemoveAll(folder.Path(workDir)), os.MkdirAll(n.folder.Store(), 0o700))
	if err != nil {
		return nil, err
	}
	n.bus, err = startNATS("rewrite", n.folder.Store(), false, newLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, err
	}
	log, err := natslog.OpenEmbedded(ctx, n.bus.streams(), name, natslog.Options{Replicas: 1})
	if err != nil {
		n.bus.stop()
		return nil, err
	}
	n.journal = storage.NewJournal(log)
	return n, nil
}

func (n *newLedger) add(ctx context.Context, record events.Record) error {
	n.group, n.bytes = append(n.group, record), n.bytes+len(record.Raw)
	if !record.Last || n.bytes < groupBytes {
		return nil
	}
	return n.flush(ctx)
}

func (n *newLedger) flush(ctx context.Context) error {
	err := n.journal.Append(ctx, n.group)
	n.group, n.bytes = n.group[:0], 0
	return err
}

// end stores the last events and the head file. The ledger holds all that was added.
func (n *newLedger) end(ctx context.Context, ledger *replay.Ledger) error {
	if err := n.flush(ctx); err != nil {
		return err
	}
	headFile, err := n.folder.OpenHeadFile(n.name)
	if err != nil {
		return err
	}
	return errors.Join(headFile.RecordAll(ledger), headFile.Close())
}

// finishRewrites completes each repair or redaction that has been decided, and clears away one that
// has not. The caller holds the folder's lock, and no NATS has the store. Any step may be repeated.
func finishRewrites(folder local.Folder) error {
	for _, dir := range []string{keptDir, doomedDir} {
		entries, _ := os.ReadDir(folder.Path(dir)) // most folders have none
		for _, entry := range entries {
			old := local.Folder(folder.Path(dir, entry.Name()))
			built := local.Folder(old.Path(newDir))
			for _, ledger := range built.Ledgers() {
				if err := replace(folder, built, old, ledger); err != nil {
					return fmt.Errorf("put the files of %s in place: %w", built, err)
				}
				_ = os.RemoveAll(string(built)) // only empty folders are left
			}
		}
	}
	return errors.Join(os.RemoveAll(folder.Path(doomedDir)), os.RemoveAll(folder.Path(workDir)))
}

// replace moves a ledger's files from folder to old, and from built to folder.
// The head file goes last, as it is the sign that there is work to do.
func replace(folder, built, old local.Folder, ledger string) error {
	var moves [][2]string
	if _, err := os.Stat(filesOf(built, ledger).Dir()); err == nil {
		moves = [][2]string{
			{filesOf(folder, ledger).Dir(), filesOf(old, ledger).Dir()},
			{folder.Snapshot(ledger), old.Snapshot(ledger)},
			{folder.Snapshot(ledger) + ".new", old.Snapshot(ledger) + ".new"}, // what a crash left of one
			{folder.HeadFile(ledger), old.HeadFile(ledger)},
			{filesOf(built, ledger).Dir(), filesOf(folder, ledger).Dir()},
		}
	}
	moves = append(moves,
		[2]string{built.Snapshot(ledger), folder.Snapshot(ledger)},
		[2]string{built.HeadFile(ledger), folder.HeadFile(ledger)})
	for _, step := range moves {
		if err := move(step[0], step[1]); err != nil {
			return err
		}
	}
	return nil
}

// move renames what is at from, if anything is, and makes that durable.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if err := disk.RenameIfThere(from, to); err != nil {
		return err
	}
	_ = disk.Sync(filepath.Dir(from)) // there may have been nothing to move
	return disk.Sync(filepath.Dir(to))
}
