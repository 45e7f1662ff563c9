package backup

import (
	"os"

	"github.com/taskledger/taskledger/events"
)

// chainWriter writes events as segments, and refuses any that does not follow the one before it.
type chainWriter struct {
	file   *os.File
	packer *packer
	chain  events.Chain
	batch  batch
}

func (w *chainWriter) add(record *events.Record) error {
	ended := w.chain.Tip() == w.chain.Head
	if _, err := w.chain.Add(*record); err != nil {
		return err
	}
	// A segment waits for the event after it, whose prev vouches for its last one.
	if ended && len(w.batch.lines) >= segmentSize {
		if err := w.finish(); err != nil {
			return err
		}
	}
	w.batch.add(record)
	return nil
}

// finish writes what is left, and makes it durable.
func (w *chainWriter) finish() error {
	if err := w.packer.write(w.file, &w.batch); err != nil {
		return err
	}
	return w.file.Sync()
}
