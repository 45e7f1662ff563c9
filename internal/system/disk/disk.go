// Package disk has the operations on files that keep a ledger's folder whole
// through a crash.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/robustio"
)

// Sync fsyncs a file or a folder.
func Sync(path string) error {
	flag := os.O_RDONLY
	if runtime.GOOS == "windows" {
		// It syncs only what is open for writing, and has no need to for a folder.
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return nil
		}
		flag = os.O_RDWR
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// RenameIfThere renames a file or folder, unless there is none.
func RenameIfThere(from, to string) error {
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Rename(from, to)
}

// Replace writes a file that only the user can read, whole or not at all.
func Replace(path string, content []byte) error { return replace(path, content, nil) }

// ReplaceDurably is Replace for a file of the user's: it gets the given mode, and is fsynced.
func ReplaceDurably(path string, content []byte, mode fs.FileMode) error {
	return replace(path, content, func(file *os.File) error { return errors.Join(file.Chmod(mode), file.Sync()) })
}

func replace(path string, content []byte, finish func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.new")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil && finish != nil {
		err = finish(file)
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		// On Windows, a file cannot be replaced in the moment that another process reads it.
		err = robustio.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
