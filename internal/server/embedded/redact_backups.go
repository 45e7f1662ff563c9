package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage/backup"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// cleanBackups takes the text out of the ledger's backups, and lists those that held it.
func (r *redaction) cleanBackups(ctx context.Context, inEvents bool) (holding []string, _ error) {
	first, err := r.firstEvent(ctx)
	if err != nil {
		return nil, err
	}
	current := r.followerOf(r.scope.LedgerName).First(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	backups, failed := r.options.Folder.BackupsOf(r.scope.LedgerName, first.ID)
	for _, b := range backups {
		var holds bool
		var err error
		switch {
		case b.Path == current: // it has what the stream has
			holds = inEvents && r.DryRun
		case b.Path == r.superseded && current != "":
			holds, err = inEvents, removeBackup(b)
		default:
			holds, err = r.cleanBackup(b)
		}
		if holds {
			holding = append(holding, b.Path)
		}
		if err != nil {
			failed = errors.Join(failed, fmt.Errorf("the backup %s may still hold it: %w", b.Path, err))
		}
	}
	return holding, failed
}

// followerOf is for a ledger that has an engine.
func (w *writers) followerOf(name string) *backup.Follower {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ledgers[name].backup
}

func (r *redaction) firstEvent(ctx context.Context) (first events.Record, err error) {
	writer, err := r.engine(r.scope.LedgerName, true)
	if err != nil || writer.Ledger().Head.Seq == 0 {
		return first, err
	}
	for first, err = range writer.Ledger().Log.Read(ctx, []uint64{1}) {
		break
	}
	return first, err
}

// removeBackup takes the events first, since nothing would find them once the rest was gone.
func removeBackup(b local.Backup) error {
	if err := errors.Join(os.RemoveAll(b.Events()+".new"), os.RemoveAll(b.Events())); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(b.Path), disk.Sync(filepath.Dir(b.Path)))
}

// cleanBackup redacts an earlier backup by itself, since its history may differ from the ledger's.
func (r *redaction) cleanBackup(b local.Backup) (holds bool, _ error) {
	search, err := rewrite.NewRedactor(r.Redaction)
	if err != nil {
		return false, err
	}
	extent, err := backup.Read(b, func(record events.Record) error { return search.Redact(&record) })
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	holds = search.Result.Events > 0
	// What is cut off cannot be searched, nor restored. A rewrite drops it.
	if err != nil || r.DryRun || !holds && !extent.Cut {
		return holds, err
	}
	return holds, backup.Rewrite(b, func(write func(events.Record) error) error {
		redactor, err := rewrite.NewRedactor(r.Redaction)
		if err != nil {
			return err
		}
		return redactor.Copy(func(visit func(events.Record) error) error {
			_, err := backup.Read(b, visit)
			return err
		}, r.env(), write)
	})
}
