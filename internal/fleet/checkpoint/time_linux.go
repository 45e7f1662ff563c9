package checkpoint

import (
	"time"

	"golang.org/x/sys/unix"
)

// fileTime is the earliest time that a file written now would get, which lags behind the clock's.
func fileTime() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every Linux that Go runs on has this clock
	return time.Unix(now.Unix())
}
