package local

import (
	"cmp"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/internal/envvar"
)

// BackupPlace says where a folder's ledgers are backed up.
type BackupPlace struct {
	// Root is the folder of backups. It is empty if none are to be made.
	Root string
	// Folder is the ledgers' folder without symbolic links, and Repository is as in Backup.
	Folder     Folder
	Repository string
}

// BackupPlace goes by this process's environment.
func (f Folder) BackupPlace() (place BackupPlace, err error) {
	place.Folder = f.resolved()
	repository := place.Folder.repository()
	place.Repository = cmp.Or(repository, string(place.Folder))
	switch setting := backupSetting(); {
	case setting == backupsOff:
	case setting != "":
		place.Root = setting
	case repository != "":
		place.Root, err = usualBackupRoot()
	}
	return place, err
}

// BackupRoots lists the folders that may hold backups: the usual one, the one that the environment
// names, and those that the ledger has used.
func (f Folder) BackupRoots(ledger string) []string {
	usual, _ := usualBackupRoot() // with no home folder, there are none in it
	var roots []string
	for _, root := range append(f.BackupState(ledger).Roots, usual, backupSetting()) {
		if root != "" && root != backupsOff && !slices.ContainsFunc(roots, Folder(root).Is) {
			roots = append(roots, root)
		}
	}
	return roots
}

const backupsOff = "off"

// backupSetting gives backupsOff, an absolute path, or "".
func backupSetting() string {
	setting := envvar.Backup.Get()
	if strings.EqualFold(setting, backupsOff) {
		return backupsOff
	}
	if path, err := filepath.Abs(setting); err == nil && setting != "" {
		return path
	}
	return setting
}

func usualBackupRoot() (string, error) {
	state, err := stateFolder()
	if err != nil {
		return "", err
	}
	return filepath.Join(state, "taskledger", "backups"), nil
}

func stateFolder() (string, error) {
	// Its specification has a relative path ignored.
	if path := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(path) {
		return path, nil
	}
	home, _ := os.UserHomeDir()
	// A server that root starts for another user has no environment.
	if !filepath.IsAbs(home) {
		account, err := user.Current()
		if err != nil || !filepath.IsAbs(account.HomeDir) {
			return "", errors.New("the user has no home folder")
		}
		home = account.HomeDir
	}
	switch runtime.GOOS {
	case "windows":
		return cmp.Or(os.Getenv("LocalAppData"), filepath.Join(home, "AppData", "Local")), nil
	case "darwin":
		return filepath.Join(home, "Library", "Application Support"), nil
	}
	return filepath.Join(home, ".local", "state"), nil
}

// resolved follows the symbolic links in as much of the path as exists.
func (f Folder) resolved() Folder {
	if path, err := filepath.EvalSymlinks(string(f)); err == nil {
		return Folder(path)
	}
	parent := Folder(filepath.Dir(string(f)))
	if parent == f {
		return f
	}
	return Folder(parent.resolved().Path(filepath.Base(string(f))))
}

// repository gives the one in whose git folder f lies, or "".
func (f Folder) repository() string {
	for at := filepath.Dir(string(f)); at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, "HEAD")); err != nil || !isDir(filepath.Join(at, "objects")) {
			continue
		}
		if filepath.Base(at) == ".git" {
			return filepath.Dir(at)
		}
		return at
	}
	return ""
}
