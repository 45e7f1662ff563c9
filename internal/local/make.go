package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// ownNames matches all that a ledger keeps in its folder, as .gitignore would. The folder may hold
// the user's files too, so nothing else in it is hidden or made private.
var ownNames = []string{
	"store/", "runs/", "damaged/", "repairing/", "format", "*.head", "*.snapshot", "*.snapshot.new",
	addressFile, socketFile, "server.log", "server.lock", "start.lock", "repair.lock", remoteFile,
	teamFile, teamFile + ".*.new", listenFile, "format.*.new", addressFile + ".*.new", remoteFile + ".*.new",
}

const (
	ignoreFile = ".gitignore"
	// ignoreHeading begins the ledger's lines in the ignore file.
	ignoreHeading = "# The files of taskledger\n"
	// ignoreAll is the whole ignore file of a folder that 0.1.0 made.
	ignoreAll = "*\n"
)

// Make creates the folder if there is none, and sees that the ledger's files in it are private and
// hidden from git.
func (f Folder) Make() error {
	err := f.AsOwner(f.make)
	if _, coded := errors.AsType[*commands.Error](err); err == nil || coded {
		return err
	}
	if !f.Exists() {
		return commands.Unavailable.Errorf("cannot make the ledger's folder: %v", err).
			WithHint("Choose a folder that you can write to with --dir.")
	}
	return f.cannotStart(err)
}

func (f Folder) make() error {
	if _, err := os.Stat(f.Path(".git")); err == nil {
		return f.errTaken("is a repository")
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !isOwnName(entry.Name()) })
	// This comes after the listing, since a caller that makes the ledger meanwhile writes it first.
	ignored, err := os.ReadFile(f.Path(ignoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	marked := strings.Contains(strings.ReplaceAll(string(ignored), "\r", ""), ignoreHeading)
	if len(entries) > 0 && !marked && !f.wasUsed() {
		return f.errTaken("already has " + entries[0].Name())
	}
	for _, entry := range entries {
		// A copy of a ledger may have lost its modes.
		info, err := entry.Info()
		if err == nil && info.Mode()&0o077 != 0 && info.Mode()&fs.ModeSymlink == 0 && runtime.GOOS != "windows" {
			_ = os.Chmod(f.Path(entry.Name()), info.Mode()&0o700) // some file systems keep no modes
		}
	}
	if marked || string(ignored) == ignoreAll {
		return nil
	}
	return f.ignoreOwnNames(string(ignored))
}

func (f Folder) errTaken(why string) error {
	return commands.Invalid.Errorf("%s %s, and a ledger needs a folder of its own", f, why).
		WithHint("Leave --dir out, or use --dir %s.", f.Path(hiddenName))
}

func isOwnName(name string) bool {
	return slices.ContainsFunc(ownNames, func(pattern string) bool {
		matches, _ := filepath.Match(strings.TrimSuffix(pattern, "/"), name) // the patterns are sound
		return matches
	})
}

// wasUsed reports whether the folder has something that only a ledger would put there.
func (f Folder) wasUsed() bool {
	remote, _ := f.Remote(Remote{}) // a file that names no system is no sign
	ignored, _ := os.ReadFile(f.Path(ignoreFile))
	_, noLock := os.Stat(f.Lock().Path())
	return noLock == nil || remote.URL != "" || string(ignored) == ignoreAll || isDir(f.Path("store", "jetstream"))
}

// ignoreOwnNames adds the ledger's lines to those that the ignore file has.
func (f Folder) ignoreOwnNames(theirs string) error {
	text, mode := ignoreHeading+"/"+strings.Join(ownNames, "\n/")+"\n", fs.FileMode(0o600)
	// A power cut can leave a file empty, or full of zeros.
	if info, err := os.Stat(f.Path(ignoreFile)); err == nil && strings.Trim(theirs, "\x00\r\n") != "" {
		text, mode = strings.TrimSuffix(theirs, "\n")+"\n\n"+text, info.Mode().Perm()
	} else {
		text += "/" + ignoreFile + "\n"
	}
	if err := disk.ReplaceDurably(f.Path(ignoreFile), []byte(text), mode); err != nil {
		return err
	}
	return disk.Sync(string(f))
}
