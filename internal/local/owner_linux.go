package local

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// lendThread has the calling goroutine use files as o, until restore. Only root can.
func (o owner) lendThread() (restore func(), ok bool) {
	runtime.LockOSThread()
	// These calls never fail. Each gives the value before it, so a second one shows what the first did.
	gid, _ := unix.SetfsgidRetGid(o.gid)
	uid, _ := unix.SetfsuidRetUid(o.uid)
	now, _ := unix.SetfsuidRetUid(o.uid)
	return func() {
		_, _ = unix.Setfsuid(uid), unix.Setfsgid(gid)
		runtime.UnlockOSThread()
	}, now == o.uid
}

// start starts a command as o. The program is handed over open, since it may lie in root's home.
func (o owner) start(cmd *exec.Cmd) error {
	program, err := os.Open(cmd.Path)
	if err != nil {
		return err
	}
	defer func() { _ = program.Close() }()
	cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{program}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(o.uid), Gid: uint32(o.gid)}
	return cmd.Start()
}
