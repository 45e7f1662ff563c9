package backup

import (
	"bytes"
	"errors"
	"os"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// Rewrite replaces a backup's events with those that fill writes, whole or not at all. No Follower
// may be adding to it.
func Rewrite(backup local.Backup, fill func(write func(events.Record) error) error) error {
	// The name is fixed, so that the next rewrite replaces what a kill has left.
	file, err := os.OpenFile(backup.Events()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := chainWriter{file: file, packer: new(packer)}
	err = fill(func(record events.Record) error { return out.add(&record) })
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

// Read hands a backup's events to visit, in order, and checks their chain.
func Read(backup local.Backup, visit func(events.Record) error) (Extent, error) {
	var chain events.Chain
	return scanBackup(backup, func(lines []byte) error {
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
}
