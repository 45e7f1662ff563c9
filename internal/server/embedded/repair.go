package embedded

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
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
		if err := errors.Join(folder.MarkFormat(), finishRewrites(folder)); err != nil {
			return err
		}
		source, err := sourceOf(folder, ledger)
		if err != nil {
			return err
		}
		now := time.Now()
		env := rewrite.Env{Actor: actor, Now: events.TimeOf(now), NewID: engine.NewID}
		repaired.Result, err = rebuild(ctx, folder, ledger, source, env, progress)
		if err != nil {
			return errors.Join(err, os.RemoveAll(folder.Path(workDir)))
		}
		repaired.Kept = folder.Path(keptDir, ledger+now.UTC().Format("-20060102T150405.000Z"))
		if err := move(folder.Path(workDir), repaired.Kept); err != nil {
			return err
		}
		return finishRewrites(folder)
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

// rebuild writes the salvaged ledger into workDir.
func rebuild(
	ctx context.Context,
	folder local.Folder,
	ledger string,
	source rewrite.Source,
	env rewrite.Env,
	progress func(done, total uint64),
) (rewrite.Result, error) {
	built, err := beginLedger(ctx, folder, ledger)
	if err != nil {
		return rewrite.Result{}, err
	}
	defer built.bus.stop()
	result, err := rewrite.Rebuild(source, env, func(record events.Record) error {
		progress(record.Seq, source.Acknowledged.Seq)
		return built.add(ctx, record)
	})
	if err != nil {
		return rewrite.Result{}, err
	}
	return result, built.end(ctx, result.Ledger)
}
