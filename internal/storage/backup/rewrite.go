package backup

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// Source hands a backup's events to visit, in order, and checks their chain. It may be called again.
type Source func(visit func(events.Record) error) error

// Change reads a backup's events, and writes all that the backup is to hold from now on.
type Change func(read Source, write func(events.Record) error) error

// RewriteAll rewrites each of local.Folder.BackupsOf, the earlier ones too. Their histories may
// differ from the ledger's. One that fails does not keep the others from being rewritten, and the
// error names it.
//
// Change the ledger first. A Follower whose backup no longer matches its ledger begins a new one.
func RewriteAll(folder local.Folder, ledger, first string, change Change) (rewritten []string, err error) {
	backups, err := folder.BackupsOf(ledger, first)
	for _, backup := range backups {
		if failure := Rewrite(backup, change); failure != nil {
			err = errors.Join(err, fmt.Errorf("the backup %s: %w", backup.Path, failure))
		} else {
			rewritten = append(rewritten, backup.Path)
		}
	}
	return rewritten, err
}

// Rewrite replaces a backup's events, whole or not at all. A last segment that is cut off is dropped.
func Rewrite(backup local.Backup, change Change) error {
	// The name is fixed, so that the next rewrite replaces what a kill has left.
	file, err := os.OpenFile(backup.Events()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := chainWriter{file: file, packer: new(packer)}
	err = change(sourceOf(backup), func(record events.Record) error { return out.add(&record) })
	if err == nil {
		err = out.finish()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = robustio.Rename(file.Name(), backup.Events())
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return disk.Sync(backup.Path)
}

func sourceOf(backup local.Backup) Source {
	return func(visit func(events.Record) error) error {
		var chain events.Chain
		_, err := scanBackup(backup, func(lines []byte) error {
			for line := range bytes.Lines(lines) {
				record, err := events.Read(bytes.Clone(bytes.TrimSuffix(line, []byte("\n"))))
				if err != nil {
					return events.Unreadable(chain.Tip().Seq+1, err)
				}
				if _, err := chain.Add(record); err != nil {
					return err
				}
				if err := visit(record); err != nil {
					return err
				}
			}
			return nil
		})
		return err
	}
}
