package process

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// marked misses most of Apple's own programs, /bin/sh among them, whose environment the system hides.
func (p process) marked(t tree) bool {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", p.PID)
	return bytes.Contains(argumentsAndEnvironment, []byte(t.Mark))
}
