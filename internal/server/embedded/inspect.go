package embedded

import (
	"errors"
	"slices"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage/natsfile"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
)

func filesOf(folder local.Folder, ledger string) natsfile.Files {
	return natslog.FilesOf(folder.Store(), ledger)
}

// inspected is a ledger as it was found before NATS started.
type inspected struct {
	// err says why it cannot be used.
	err error
	// snapshot is read while the files are checked, since each takes a while.
	snapshot snapshot.File
}

// inspect checks the files of the folder's ledgers before NATS can touch them.
func inspect(folder local.Folder) (map[string]inspected, error) {
	if err := finishRewrites(folder); err != nil {
		return nil, err
	}
	names := append(folder.Ledgers(), natslog.Ledgers(folder.Store())...)
	slices.Sort(names)
	ledgers := map[string]inspected{}
	for _, name := range slices.Compact(names) {
		acknowledged, err := acknowledgedHead(folder, name)
		if err != nil {
			return nil, err
		}
		found := inspected{snapshot: snapshot.Preload(folder.Snapshot(name))}
		found.err = natslog.Prepare(filesOf(folder, name), acknowledged)
		if errors.Is(found.err, natslog.ErrExposed) {
			return nil, found.err
		}
		ledgers[name] = found
	}
	return ledgers, nil
}

// acknowledgedHead falls back on the snapshot if the head file is lost, so that
// what the snapshot vouches for is never set aside as unfinished.
func acknowledgedHead(folder local.Folder, ledger string) (events.Head, error) {
	head, err := folder.Acknowledged(ledger)
	if err != nil || head.Seq > 0 {
		return head, err
	}
	saved, err := snapshot.Load(folder.Snapshot(ledger), nil)
	if err == nil && filesOf(folder, ledger).HasID(saved.Cursor.Stream) {
		head = saved.Cursor.Head
	}
	return head, nil
}
