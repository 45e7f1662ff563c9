//go:build !windows

package local

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detached makes a process outlive its starter's terminal and Ctrl-C.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func ownerOf(info fs.FileInfo) (_ owner, known bool) {
	if info == nil {
		return owner{}, false
	}
	stat := info.Sys().(*syscall.Stat_t)
	return owner{uid: int(stat.Uid), gid: int(stat.Gid)}, true
}

// identity tells the folder from a copy that a container has under the same path.
func (f Folder) identity() string {
	info, err := os.Stat(string(f))
	if err != nil {
		return ""
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Dev, ":", stat.Ino)
}

func (f Folder) writable() error {
	if err := unix.Access(string(f), unix.W_OK); err != nil {
		return &fs.PathError{Op: "write in", Path: string(f), Err: err}
	}
	return nil
}
