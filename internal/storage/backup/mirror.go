package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/replay"
)

// mirror keeps one stream's backup up to date. It only ever appends to a backup whose last event
// is in the ledger, and begins a new backup otherwise.
type mirror struct {
	place  local.BackupPlace
	ledger string
	stream int64
	packer packer

	backup local.Backup
	head   events.Head
	// written is the file as it was last left, or nil if it has to be looked at anew.
	written fs.FileInfo
}

// news is a ledger with its latest events, which follow the head after.
type news struct {
	ledger *replay.Ledger
	after  events.Head
	batch
}

func (m *mirror) update(ctx context.Context, n *news) (err error) {
	if !m.untouched() {
		if err := m.attach(ctx, n); err != nil {
			return err
		}
	}
	m.written = nil
	file, err := os.OpenFile(m.backup.Events(), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out := chainWriter{file: file, packer: &m.packer, chain: events.Chain{Head: m.head}}
	if m.head == n.after {
		out.batch = n.batch
	} else if err := copyFromLog(ctx, n.ledger, &out); err != nil {
		return err
	}
	if err := out.finish(); err != nil {
		return err
	}
	m.head = n.ledger.Head
	m.written, err = file.Stat()
	return err
}

func (m *mirror) untouched() bool {
	now, err := os.Stat(m.backup.Events())
	return m.written != nil && err == nil && os.SameFile(m.written, now) && m.written.Size() == now.Size()
}

// attach finds the backup to add to, or begins one.
func (m *mirror) attach(ctx context.Context, n *news) error {
	all, err := local.Backups(m.place.Root)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(all, func(b local.Backup) bool {
		return b.Folder == m.place.Folder && b.Ledger == m.ledger && b.Stream == m.stream
	})
	if i >= 0 {
		if resumed, err := m.resume(ctx, all[i], n); resumed || err != nil {
			return err
		}
	}
	first, err := n.first(ctx)
	if err != nil {
		return err
	}
	m.head = events.Head{}
	m.backup, err = m.place.NewBackup(local.Backup{
		Ledger: m.ledger, Stream: m.stream, First: first.ID, Begun: events.TimeOf(time.Now()),
	})
	return err
}

// resume takes up a backup, unless it is damaged or has events that the ledger has not.
func (m *mirror) resume(ctx context.Context, backup local.Backup, n *news) (bool, error) {
	extent, err := Measure(backup)
	if _, damaged := errors.AsType[*events.Damage](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil || extent.Head.Seq > n.ledger.Head.Seq {
		return false, err
	}
	if extent.Head.Seq > 0 && extent.Head != n.after {
		last, err := recordAt(ctx, n.ledger, extent.Head.Seq)
		if err != nil || last.Head() != extent.Head {
			return false, err
		}
	}
	m.backup, m.head = backup, extent.Head
	if extent.Cut {
		return true, os.Truncate(backup.Events(), extent.size)
	}
	return true, nil
}

// first gives the ledger's first event, from memory if it can: the folder may be gone already.
func (n *news) first(ctx context.Context) (events.Record, error) {
	if n.after.Seq > 0 {
		return recordAt(ctx, n.ledger, 1)
	}
	return events.Read(n.lines[:slices.Index(n.lines, '\n')])
}

func recordAt(ctx context.Context, ledger *replay.Ledger, seq uint64) (record events.Record, err error) {
	for record, err = range ledger.Log.Read(ctx, []uint64{seq}) {
		break
	}
	return record, err
}

// copyFromLog adds all that the ledger has beyond out's head.
func copyFromLog(ctx context.Context, ledger *replay.Ledger, out *chainWriter) error {
	const step = 4096
	for from := out.chain.Head.Seq + 1; from <= ledger.Head.Seq; from += step {
		for record, err := range ledger.Log.Read(ctx, slices.Collect(ledger.ListSeqs(nil, from, from+step-1))) {
			if err == nil {
				err = errors.Join(ctx.Err(), out.add(&record))
			}
			if err != nil {
				return err
			}
		}
	}
	if out.chain.Head != ledger.Head {
		return &events.Damage{Seq: ledger.Head.Seq, Reason: "is not the event that was acknowledged"}
	}
	return nil
}
