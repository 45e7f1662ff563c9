//go:build !linux

package checkpoint

import (
	"os"
	"time"
)

// fileTime is the time that a file written now would get, which lags behind the clock's.
func fileTime() time.Time {
	probe, err := os.CreateTemp("", "taskledger-time")
	if err != nil {
		return time.Now()
	}
	defer func() { _, _ = probe.Close(), os.Remove(probe.Name()) }()
	info, err := probe.Stat()
	if err != nil {
		return time.Now()
	}
	return info.ModTime()
}
