package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// asideFolder holds the command's ignored files during a visit. They do not land, so a check
// that needs one would pass here and fail on the branch.
func (t *Tree) asideFolder() string { return t.Path + ".ignored" }

// setAside moves out those of the ignored paths that the prepare command did not make.
func (t *Tree) setAside(ignored []string) (err error) {
	t.Aside = slices.DeleteFunc(ignored, func(path string) bool { return git.Covers(t.Private, path) })
	if len(t.Aside) == 0 {
		return nil
	}
	if err := t.store(); err != nil {
		return err
	}
	for _, path := range t.Aside {
		err = errors.Join(err, moveFile(filepath.Join(t.Path, path), filepath.Join(t.asideFolder(), path)))
	}
	return err
}

// bringBack undoes setAside, over what a check has made in those places.
func (t *Tree) bringBack() error {
	for _, path := range t.Aside {
		from, to := filepath.Join(t.asideFolder(), path), filepath.Join(t.Path, path)
		if !exists(from) {
			continue // a kill came before it was moved, or after it was brought back
		}
		if err := errors.Join(os.RemoveAll(to), moveFile(from, to)); err != nil {
			return err
		}
	}
	t.Aside = nil
	return os.RemoveAll(t.asideFolder())
}

func moveFile(from, to string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), disk.RenameIfThere(from, to))
}
