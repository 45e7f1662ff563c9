package natslog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage/natsfile"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// ErrExposed says that NATS must not be started on the store.
var ErrExposed = errors.New("a damaged stream could not be set aside")

// FilesOf locates a ledger's stream in an embedded server's store folder.
func FilesOf(store, ledger string) natsfile.Files {
	return natsfile.Files{Store: store, Stream: StreamName(ledger)}
}

// Ledgers names the ledgers that have a stream in a store folder.
func Ledgers(store string) []string {
	var names []string
	for _, stream := range natsfile.Streams(store) {
		if name, ok := strings.CutPrefix(stream, StreamName("")); ok {
			names = append(names, name)
		}
	}
	return names
}

// Prepare comes before NATS opens the store. It sets aside an append that a crash or a power
// cut left unfinished, which nobody was told of. Any other flaw gives an *events.Damage, and
// the stream is hidden from NATS, whose recovery would cut off all that follows.
func Prepare(files natsfile.Files, acknowledged events.Head) error {
	if err := checkAndTrim(files, acknowledged); err != nil {
		if hideErr := disk.RenameIfThere(files.MetaPath(), files.HiddenMetaPath()); hideErr != nil {
			return fmt.Errorf("%w: %s, and %w", ErrExposed, err.Error(), hideErr)
		}
		return err
	}
	if _, err := os.Stat(files.MetaPath()); err == nil {
		return nil
	}
	// The stream may have been hidden, and a good copy of its damaged file put back since.
	return disk.RenameIfThere(files.HiddenMetaPath(), files.MetaPath())
}

func checkAndTrim(files natsfile.Files, acknowledged events.Head) error {
	found, err := files.Inspect()
	if err != nil {
		return err
	}
	if err := found.DamageUpTo(acknowledged); err != nil {
		return err
	}
	if found.Flaw != nil && found.Unfinished == nil {
		return found.Flaw
	}
	if found.StaleIndex == "" {
		return nil
	}
	return setAside(files, found)
}

// setAside moves all that follows the intact part out of the stream. It goes from the
// end, so that being interrupted leaves an append that is still only unfinished.
// OpenEmbedded fsyncs the result.
func setAside(files natsfile.Files, found natsfile.Inspection) error {
	kept := filepath.Join(files.Store, "unfinished", files.Stream+time.Now().UTC().Format("-20060102T150405.000Z"))
	tails := slices.Concat(found.Unfinished, []natsfile.Tail{{Path: found.StaleIndex}})
	for _, tail := range slices.Backward(tails) {
		if err := moveTail(tail, kept); err != nil {
			return err
		}
	}
	return nil
}

func moveTail(tail natsfile.Tail, to string) error {
	content, err := os.ReadFile(tail.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // NATS has not written its index yet
	} else if err != nil {
		return err
	}
	copied := filepath.Join(to, fmt.Sprintf("%s.from-%d", filepath.Base(tail.Path), tail.From))
	err = errors.Join(os.MkdirAll(to, 0o700), os.WriteFile(copied, content[tail.From:], 0o600))
	// A full disk is a usual cause of a torn record, and must not keep the ledger shut for want of its copy.
	if tail.HasRecords {
		if err := errors.Join(err, disk.Sync(copied), disk.Sync(to)); err != nil {
			return err
		}
	}
	if tail.From == 0 {
		return os.Remove(tail.Path)
	}
	return os.Truncate(tail.Path, int64(tail.From))
}
