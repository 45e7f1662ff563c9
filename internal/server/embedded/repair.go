package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// A repair builds the new ledger in workDir/newDir, which is laid out like a
// ledger's folder. One rename, of workDir into keptDir, then decides that it has
// happened. The old files move in beside newDir, and the new ones take their place.
const (
	workDir = "repairing"
	keptDir = "damaged"
	newDir  = "new"
)

// Repaired is the outcome of a repair.
type Repaired struct {
	rewrite.Result
	// Kept is the folder with the damaged files.
	Kept string
}

// Repair ends the folder's server, and replaces a ledger with what can be
// salvaged of it. If it is killed, either nothing has changed, or the next
// server finishes the work.
func Repair(
	ctx context.Context,
	folder local.Folder,
	ledger, actor string,
	progress func(done, total uint64),
) (repaired Repaired, err error) {
	err = folder.WithStartLock(ctx, func() error {
		if err := folder.Shutdown(ctx); err != nil {
			return err
		}
		_, unlock, err := lock(ctx, folder)
		if err != nil {
			return err
		}
		defer unlock()
		if err := errors.Join(folder.MarkFormat(), finishRepairs(folder)); err != nil {
			return err
		}
		source, err := sourceOf(folder, ledger)
		if err != nil {
			return err
		}
		now := time.Now()
		env := rewrite.Env{Actor: actor, Now: events.TimeOf(now), NewID: engine.NewID}
		repaired.Result, err = rebuild(ctx, local.Folder(folder.Path(workDir, newDir)), ledger, source, env, progress)
		if err != nil {
			return errors.Join(err, os.RemoveAll(folder.Path(workDir)))
		}
		repaired.Kept = folder.Path(keptDir, ledger+now.UTC().Format("-20060102T150405.000Z"))
		if err := move(folder.Path(workDir), repaired.Kept); err != nil {
			return err
		}
		return finishRepairs(folder)
	})
	return repaired, err
}

// sourceOf gathers all that the folder knows of a ledger.
func sourceOf(folder local.Folder, ledger string) (rewrite.Source, error) {
	headFile, err := folder.OpenHeadFile(ledger)
	if err != nil {
		return rewrite.Source{}, err
	}
	files := filesOf(folder, ledger)
	read := func(visit func(events.Record) error) error { return storage.Salvage(files.Messages(), visit) }
	source := rewrite.Source{Acknowledged: headFile.Head, Issued: headFile.Issued, Read: read}
	acknowledge := func(head events.Head) {
		if head.Seq > source.Acknowledged.Seq {
			source.Acknowledged = head
		}
	}
	saved, err := snapshot.Load(folder.Snapshot(ledger), nil)
	if err == nil && files.MayHaveID(saved.Cursor.Stream) {
		acknowledge(saved.Ledger.Head)
		for list := range saved.Ledger.State.Lists() {
			source.Issued[list.Name] = rewrite.Highest(
				source.Issued[list.Name],
				events.Reserved{Task: list.LastTask, Run: list.LastRun},
			)
		}
	}
	restoring, err := storage.SalvageRestoring(files.Messages())
	acknowledge(restoring)
	return source, errors.Join(err, headFile.Close())
}

// rebuild writes the salvaged ledger into a folder of its own.
func rebuild(
	ctx context.Context,
	into local.Folder,
	ledger string,
	source rewrite.Source,
	env rewrite.Env,
	progress func(done, total uint64),
) (rewrite.Result, error) {
	if err := os.MkdirAll(into.Store(), 0o700); err != nil {
		return rewrite.Result{}, err
	}
	bus, err := startNATS("repair", into.Store(), false, slog.New(slog.DiscardHandler))
	if err != nil {
		return rewrite.Result{}, err
	}
	defer bus.stop()
	js, err := jetstream.New(bus.storage)
	if err != nil {
		return rewrite.Result{}, err
	}
	server := natslog.Server{JetStream: js, Store: into.Store(), WriteError: bus.logger.writeError}
	log, err := natslog.OpenEmbedded(ctx, server, ledger, natslog.Options{Replicas: 1})
	if err != nil {
		return rewrite.Result{}, err
	}
	journal := storage.NewJournal(log)
	var group []events.Record
	result, err := rewrite.Rebuild(source, env, func(record events.Record) error {
		group = append(group, record)
		if !record.Last || len(group) < events.MaxEvents/4 {
			return nil
		}
		progress(record.Seq, source.Acknowledged.Seq)
		defer func() { group = group[:0] }()
		return journal.Append(ctx, group)
	})
	if err == nil {
		err = journal.Append(ctx, group)
	}
	if err != nil {
		return rewrite.Result{}, err
	}
	headFile, err := into.OpenHeadFile(ledger)
	if err != nil {
		return rewrite.Result{}, err
	}
	return result, errors.Join(headFile.RecordAll(result.Ledger), headFile.Close())
}

// finishRepairs completes each repair that has been decided, and clears away one
// that has not. The caller holds the folder's lock. Any step may be repeated.
func finishRepairs(folder local.Folder) error {
	entries, _ := os.ReadDir(folder.Path(keptDir)) // most folders have none
	for _, entry := range entries {
		kept := local.Folder(folder.Path(keptDir, entry.Name()))
		built := local.Folder(kept.Path(newDir))
		for _, ledger := range built.Ledgers() {
			if err := replace(folder, built, kept, ledger); err != nil {
				return fmt.Errorf("finish the repair in %s: %w", kept, err)
			}
			_ = os.RemoveAll(string(built)) // only empty folders are left
		}
	}
	return os.RemoveAll(folder.Path(workDir))
}

// replace moves a ledger's files from folder to kept, and from built to folder.
// The head file goes last, as it is the sign that there is work to do.
func replace(folder, built, kept local.Folder, ledger string) error {
	var moves [][2]string
	if _, err := os.Stat(filesOf(built, ledger).Dir()); err == nil {
		moves = [][2]string{
			{filesOf(folder, ledger).Dir(), filesOf(kept, ledger).Dir()},
			{folder.Snapshot(ledger), kept.Snapshot(ledger)},
			{folder.HeadFile(ledger), kept.HeadFile(ledger)},
			{filesOf(built, ledger).Dir(), filesOf(folder, ledger).Dir()},
		}
	}
	for _, step := range append(moves, [2]string{built.HeadFile(ledger), folder.HeadFile(ledger)}) {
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
