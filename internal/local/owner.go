package local

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/taskledger/taskledger/commands"
)

// owner is a user, and the group of that user's files.
type owner struct{ uid, gid int }

// otherOwner gives the user whose ledger this is, unless that is the caller. A ledger that root is
// about to make is for the user in whose folder it will lie.
func (f Folder) otherOwner() (_ owner, other bool) {
	for path := string(f); ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err != nil && path != filepath.Dir(path) {
			continue
		}
		found, known := ownerOf(info)
		if !known || found.uid == os.Geteuid() {
			return owner{}, false
		}
		openToAll := info.Mode()&0o002 != 0
		return found, path == string(f) || os.Geteuid() == 0 && !openToAll
	}
}

// AsOwner runs do so that the files that it makes are the folder's owner's, or refuses to. That
// does not hold for the goroutines that do starts.
func (f Folder) AsOwner(do func() error) error {
	o, other := f.otherOwner()
	if !other {
		return do()
	}
	restore, ok := o.lendThread()
	defer restore()
	if !ok {
		return f.errOwner(o)
	}
	return do()
}

// CheckOwner refuses a caller whose files the folder's owner could not use.
func (f Folder) CheckOwner() error {
	if o, other := f.otherOwner(); other {
		return f.errOwner(o)
	}
	return nil
}

// CheckAccess refuses a caller that may not look into another user's folder.
func (f Folder) CheckAccess() error {
	if _, err := os.Stat(f.Path(addressFile)); errors.Is(err, fs.ErrPermission) {
		return f.errDenied(err)
	}
	return nil
}

func (f Folder) errDenied(cause error) error {
	// Where a folder above is closed, that one's owner is the one to name.
	closed := f
	for !isDir(string(closed)) && string(closed) != filepath.Dir(string(closed)) {
		closed = Folder(filepath.Dir(string(closed)))
	}
	if err := closed.CheckOwner(); err != nil {
		return err
	}
	return lasting(commands.Unavailable.Errorf("cannot use the ledger: %v", cause).
		WithHint("If another user left files in %s, take them back with `sudo chown -R`. %s", f, SandboxHint))
}

func (f Folder) errOwner(o owner) error {
	name := "#" + strconv.Itoa(o.uid)
	if found, err := user.LookupId(strconv.Itoa(o.uid)); err == nil {
		name = found.Username
	}
	return lasting(commands.Unavailable.Errorf("%s belongs to the user %s", f, name).
		WithHint("Run this as that user, as with `sudo -u '%s'` or a container's --user, or use another --dir.", name))
}
