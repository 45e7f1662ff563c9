// Package local knows a ledger's folder: where it is, what lies in it, and how
// to reach, start and stop the server that works there.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/system/disk"
	"github.com/taskledger/taskledger/internal/system/repo"
)

// Folder is the absolute path of a ledger's folder, which need not exist yet.
type Folder string

const hiddenName = ".taskledger"

// Find returns dir if it is given. Otherwise it is the nearest .taskledger
// from cwd up to the repository's root, or failing that the place for a new
// ledger: the git folder that all worktrees share, or cwd outside a repository.
func Find(dir, cwd string) Folder {
	if dir != "" && filepath.IsAbs(dir) {
		return Folder(filepath.Clean(dir))
	} else if dir != "" {
		return Folder(filepath.Join(cwd, dir))
	}
	git, inRepo := repo.Find(cwd)
	for at := cwd; ; at = filepath.Dir(at) {
		if isDir(filepath.Join(at, hiddenName)) {
			return Folder(filepath.Join(at, hiddenName))
		}
		if at == git.Worktree || at == filepath.Dir(at) {
			break
		}
	}
	if !inRepo {
		return Folder(filepath.Join(cwd, hiddenName))
	}
	// A linked worktree uses the main worktree's ledger.
	if main := filepath.Join(
		filepath.Dir(git.CommonDir),
		hiddenName,
	); filepath.Base(git.CommonDir) == ".git" &&
		isDir(main) {
		return Folder(main)
	}
	return Folder(filepath.Join(git.CommonDir, "taskledger"))
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Path gives the path of something in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Store is where NATS keeps the streams.
func (f Folder) Store() string { return f.Path("store") }

// HeadFile is where a ledger's acknowledged head is kept.
func (f Folder) HeadFile(ledger string) string { return f.Path(ledger + ".head") }

// Snapshot is where a ledger's snapshot is kept.
func (f Folder) Snapshot(ledger string) string { return f.Path(ledger + ".snapshot") }

// Runs is where the output of a ledger's runs on this machine is kept.
func (f Folder) Runs(ledger string) string { return f.Path("runs", ledger) }

// Log is where a background server writes its log.
func (f Folder) Log() string { return f.Path("server.log") }

// HasUnfinishedRepair reports whether a repair or a redaction has built new files for a ledger, and
// has yet to put them all in place.
func (f Folder) HasUnfinishedRepair(ledger string) bool {
	return slices.ContainsFunc([]string{"damaged", "redacting"}, func(dir string) bool {
		built, _ := fs.Glob(os.DirFS(string(f)), dir+"/*/new/"+ledger+".head") // a ledger's name is no pattern
		return len(built) > 0
	})
}

// Ledgers names the ledgers that have a head file here.
func (f Folder) Ledgers() []string {
	entries, _ := os.ReadDir(string(f)) // a folder that cannot be read has none
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".head"); ok {
			if clean, _ := commands.CleanName("ledger", name); clean == name && name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// Exists reports whether a ledger has been made here. One that cannot be looked
// at counts, so that it gives an error and not an empty answer.
func (f Folder) Exists() bool {
	for _, path := range []string{f.Path("format"), f.Store()} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return false
}

// Format gives the format of the folder's data. It refuses data that is newer than this version.
func (f Folder) Format() (int, error) {
	text, _ := os.ReadFile(f.Path("format")) // without it, each event still names its format
	format, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if format > events.Format {
		return 0, fmt.Errorf("the ledger in %s has format %d, which was %w", f, format, events.ErrNewerFormat)
	}
	return format, nil
}

// MarkFormat marks the folder as holding data of this version's format. It refuses
// newer data, before NATS has had a chance to touch it.
func (f Folder) MarkFormat() error {
	if format, err := f.Format(); err != nil || format == events.Format {
		return err
	}
	return f.Replace("format", []byte(strconv.Itoa(events.Format)+"\n"))
}

// Replace writes a file in the folder, whole or not at all.
func (f Folder) Replace(name string, content []byte) error {
	return f.AsOwner(func() error { return disk.Replace(f.Path(name), content) })
}
