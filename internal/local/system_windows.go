package local

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detached makes a process outlive its starter's console and Ctrl-C. It gets a console without a
// window: with none at all, each console program that it started would open a window of its own.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// A new file takes its rights from its folder here, whoever makes it.
func ownerOf(fs.FileInfo) (_ owner, known bool) { return owner{}, false }

func (Folder) identity() string { return "" }

func (Folder) writable() error { return nil }
