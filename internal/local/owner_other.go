//go:build !linux

package local

import (
	"errors"
	"os/exec"
)

// Only Linux lets one thread act as another user.

func (owner) lendThread() (restore func(), ok bool) { return func() {}, false }

func (owner) start(*exec.Cmd) error { return errors.ErrUnsupported }
