package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage/backup"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

// openExport checks an export, a backup, or standard input for "-", and rebuilds its ledger.
func (a *app) openExport(ctx context.Context, path string) (*replay.Ledger, error) {
	file, err := a.exportFile(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errUnreadable(err)
	}
	paceCollector()
	report, done := a.progress("Reading the export")
	defer done()
	reader := &watchedFile{
		ctx: ctx, file: file, reached: func(offset int64) { report(uint64(offset), uint64(info.Size())) },
	}
	ledger, err := replay.Open(reader)
	reader.reached = func(int64) {}
	if err != nil {
		return nil, errInExport(path, err)
	}
	return ledger, nil
}

func errInExport(path string, err error) error {
	if _, damaged := errors.AsType[*events.Damage](err); damaged {
		return commands.Damaged.Errorf("in %s, %v", path, err).
			WithHint("Use another copy of the export, or make a new one.")
	}
	return commands.AsError(err)
}

// exportFile gives a file that queries can jump about in. That is the file
// itself if it begins as export writes it. A pipe, or a file that was saved
// again, is copied as text.
func (a *app) exportFile(path string) (*os.File, error) {
	if found, ok := backup.At(path); ok && path != "-" {
		return a.unpack(found)
	}
	source := a.stdin
	if path != "-" {
		file, err := openFile(path)
		if err != nil {
			return nil, err
		}
		a.cleanups = append(a.cleanups, func() { _ = file.Close() })
		var first [1]byte
		if _, err := file.ReadAt(first[:], 0); err == nil && first[0] == '{' {
			return file, nil
		}
		source = file
	}
	spool, err := a.spool()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(spool, render.Reader(source)); err != nil {
		return nil, errUnreadable(err)
	}
	return spool, nil
}

// unpack gives a backup as an export.
func (a *app) unpack(found local.Backup) (*os.File, error) {
	spool, err := a.spool()
	if err != nil {
		return nil, err
	}
	extent, err := backup.Export(found, spool)
	if err != nil {
		return nil, errInExport(found.Path, err)
	}
	if extent.Cut {
		a.remark("The backup's last segment is incomplete, so it ends at event %d.", extent.Head.Seq)
	}
	return spool, nil
}

// spool gives a temporary file, which lasts until the program ends.
func (a *app) spool() (*os.File, error) {
	spool, err := os.CreateTemp("", "taskledger-export")
	if err != nil {
		return nil, commands.Unavailable.Errorf("cannot keep a copy of the export: %v", err).
			WithHint("Set TMPDIR to a folder with room.")
	}
	// Where an open file can be removed, even a kill then leaves no copy behind.
	_ = os.Remove(spool.Name())
	a.cleanups = append(a.cleanups, func() { _, _ = spool.Close(), os.Remove(spool.Name()) })
	return spool, nil
}

// watchedFile reports how far it has been read, and stops on an interrupt.
type watchedFile struct {
	ctx     context.Context
	file    *os.File
	reached func(offset int64)
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	w.reached(offset)
	return w.file.ReadAt(p, offset)
}
