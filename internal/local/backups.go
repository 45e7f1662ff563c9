package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// The files in a backup's folder.
const (
	// BackupEvents is the one that a restore needs. Package backup reads and writes it.
	BackupEvents = "events.jsonl.zst"
	backupAbout  = "about.json"
)

// Backup is a folder with a copy of one stream's events. A restore, a repair or a redaction makes
// a new stream, so the backup before it stays as it was.
type Backup struct {
	Path string `json:"-"`
	// Folder and Ledger say where the stream was. Repository is the one that held the folder, or else Folder.
	Folder     Folder `json:"folder"`
	Ledger     string `json:"ledger"`
	Repository string `json:"repository"`
	Stream     int64  `json:"stream"`
	// First is the ID of the first event, which all copies of a history share.
	First string      `json:"first"`
	Begun events.Time `json:"begun"`
}

// Backups lists those in some folders of backups, the last to be begun first.
func Backups(roots ...string) ([]Backup, error) {
	var all []Backup
	var failure error
	for _, root := range roots {
		entries, err := os.ReadDir(root)
		if !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
		for _, entry := range entries {
			backup := Backup{Path: filepath.Join(root, entry.Name())}
			text, _ := os.ReadFile(filepath.Join(backup.Path, backupAbout)) // the user may keep other things here
			if json.Unmarshal(text, &backup) == nil && backup.Ledger != "" {
				all = append(all, backup)
			}
		}
	}
	slices.SortFunc(all, func(a, b Backup) int { return cmp.Compare(b.Begun, a.Begun) })
	return all, failure
}

// NewBackup makes an empty one. Of about, it uses Ledger, Stream, First and Begun.
func (p BackupPlace) NewBackup(about Backup) (_ Backup, err error) {
	about.Folder, about.Repository = p.Folder, p.Repository
	if err := os.MkdirAll(p.Root, 0o700); err != nil {
		return about, err
	}
	name := strings.TrimLeft(filepath.Base(about.Repository), ".")
	name = name[:min(len(name), 100)] + "-" + about.Ledger + about.Begun.Std().Format("-20060102-")
	if about.Path, err = os.MkdirTemp(p.Root, strings.ToValidUTF8(name, "")); err != nil {
		return about, err
	}
	text, err := json.Marshal(about)
	if err == nil {
		err = os.WriteFile(about.Events(), nil, 0o600)
	}
	if err == nil {
		err = disk.ReplaceDurably(filepath.Join(about.Path, backupAbout), append(text, '\n'), 0o600)
	}
	if err != nil {
		return about, errors.Join(err, os.RemoveAll(about.Path))
	}
	return about, errors.Join(disk.Sync(about.Path), disk.Sync(p.Root))
}

// Events is the path of the backup's events.
func (b Backup) Events() string { return filepath.Join(b.Path, BackupEvents) }

// Gone reports whether there is no longer a ledger where the backup's was.
func (b Backup) Gone() bool { return !b.Folder.Has(b.Ledger) }

// retired reports whether no ledger adds to the backup any more.
func (b Backup) retired() bool {
	current := b.Folder.BackupState(b.Ledger).Path
	return b.Gone() || current != "" && filepath.Base(current) != filepath.Base(b.Path)
}

// Has reports whether a ledger of that name has been made here.
func (f Folder) Has(ledger string) bool {
	_, err := os.Stat(f.HeadFile(ledger))
	return !errors.Is(err, fs.ErrNotExist)
}

// BackupsOf lists the backups that may hold a ledger's text: all that were made at its path, and
// those of the same history that no ledger adds to, as after a move or a restore under another name.
// First is the ID of its first event, or empty for only the former.
func (f Folder) BackupsOf(ledger, first string) ([]Backup, error) {
	all, err := Backups(f.BackupRoots(ledger)...)
	here := f.resolved()
	return slices.DeleteFunc(all, func(b Backup) bool {
		moved := first != "" && b.First == first && b.retired()
		return !moved && (b.Folder != here || b.Ledger != ledger)
	}), err
}

// LeftBehind gives the path of the newest backup of a ledger that was here and is gone, or "".
func (f Folder) LeftBehind(ledger string) string {
	if f.Has(ledger) {
		return ""
	}
	return f.NewestBackup(ledger)
}

// NewestBackup gives the path of the last one with events that was made of a ledger here, or "".
func (f Folder) NewestBackup(ledger string) string {
	backups, _ := f.BackupsOf(ledger, "") // doctor reports a folder that cannot be read
	for _, backup := range backups {
		if info, err := os.Stat(backup.Events()); err == nil && info.Size() > 0 {
			return backup.Path
		}
	}
	return ""
}

// BackupState is what a ledger's server last said of its backup.
type BackupState struct {
	// Roots has each folder of backups that it has used.
	Roots []string `json:"roots,omitempty"`
	// Path is the backup that it adds to. It is empty while backups are off.
	Path string `json:"path,omitempty"`
	// Failure says why the backup lags, and Since when it has.
	Failure string      `json:"failure,omitempty"`
	Since   events.Time `json:"since,omitempty"`
}

func (f Folder) backupStateFile(ledger string) string { return f.Path("store", ledger+".backup") }

// BackupState gives the zero state if the ledger has never been backed up.
func (f Folder) BackupState(ledger string) (state BackupState) {
	text, _ := os.ReadFile(f.backupStateFile(ledger))
	_ = json.Unmarshal(text, &state) // the next server writes it again
	return state
}

// SaveBackupState is for the server.
func (f Folder) SaveBackupState(ledger string, state BackupState) error {
	text, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return disk.Replace(f.backupStateFile(ledger), text)
}
