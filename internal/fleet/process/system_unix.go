//go:build !windows

package process

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// askToEnd also wakes a paused process, which could not act on it otherwise.
func askToEnd(p *os.Process) error {
	return errors.Join(p.Signal(syscall.SIGTERM), p.Signal(syscall.SIGCONT))
}

// groupLives reports, without a scan, whether a process group has members.
func groupLives(leader int) bool { return syscall.Kill(-leader, 0) == nil }

func lookPath(name string) (string, error) { return exec.LookPath(name) }

// keepShellLine has nothing to do where a program gets its words one by one.
func keepShellLine(*exec.Cmd) {}
