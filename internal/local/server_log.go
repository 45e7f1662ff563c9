package local

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/taskledger/taskledger/commands"
)

const (
	// maxLog is the size at which a server's log is begun anew, at its start.
	maxLog = 4 << 20
	// No server is started while the last maxCrashes all began within crashWindow, and crashed. The
	// log is what says so, to all callers alike.
	maxCrashes, crashWindow = 3, 10 * time.Second
)

// The lines that a server's starter writes into its log.
const (
	startPrefix, startSuffix = "time=", " level=INFO msg=starting"
	earlyEnd                 = "ended as it started: "
)

// Crashing says that the last servers crashed, and that the next has to wait. It has no code, so a
// caller tries again.
type Crashing struct {
	// Since is when the first of them had crashed.
	Since       time.Time
	reason, log string
}

func (c *Crashing) Error() string {
	return fmt.Sprintf("the server keeps crashing (%s); its log is %s", c.reason, c.log)
}

// OutOfReach is the error for a caller that gives up.
func (c *Crashing) OutOfReach() *OutOfReach {
	return &OutOfReach{Cause: commands.Unavailable.
		Errorf("the server crashed %d times in a row (%s)", maxCrashes, c.reason).
		WithHint("Its log is %s. Queries and `taskledger export` go on without it.", c.log)}
}

// beginLog opens the log for a server that is about to start.
func (f Folder) beginLog() (log *os.File, err error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(f.Log()); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	err = f.AsOwner(func() error {
		log, err = os.OpenFile(f.Log(), flags, 0o600)
		return err
	})
	if err == nil {
		// If the disk is full, the server says so.
		_, _ = fmt.Fprintln(log, startPrefix+time.Now().Format(time.RFC3339Nano)+startSuffix)
	}
	return log, err
}

// noteEarlyEnd logs how a server ended that said nothing to its starter, and returns the error for that.
func (f Folder) noteEarlyEnd(exit error) error {
	how := "exit status 0"
	if exit != nil {
		how = exit.Error()
	}
	err := f.AsOwner(func() error {
		log, err := os.OpenFile(f.Log(), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		defer func() { _ = log.Close() }()
		_, err = fmt.Fprintln(log, earlyEnd+how)
		return err
	})
	if err != nil {
		// A crash that is not in the log would never stop the restarts.
		return f.cannotStart(err)
	}
	return fmt.Errorf("the server ended as it started (%s); its log is %s", how, f.Log())
}

// checkCrashes gives a *Crashing if no server may start now.
func (f Folder) checkCrashes(now time.Time) error {
	if info, err := os.Stat(f.Log()); err != nil || now.Sub(info.ModTime()) > crashWindow {
		return nil //nolint:nilerr // no log, no crash
	}
	text, _ := os.ReadFile(f.Log()) // the same
	lives := livesIn(string(text))
	if len(lives) < maxCrashes {
		return nil
	}
	lives = lives[len(lives)-maxCrashes:]
	for _, life := range lives {
		if age := now.Sub(life.began); life.crash == "" || age < 0 || age > crashWindow {
			return nil
		}
	}
	return &Crashing{Since: lives[1].began, reason: lives[maxCrashes-1].crash, log: f.Log()}
}

// life is one server's part of the log.
type life struct {
	began  time.Time
	served bool
	// crash is the line that says why it died. One that left, or was killed while it served, has none.
	crash string
}

func livesIn(log string) (lives []life) {
	for line := range strings.Lines(log) {
		line = strings.TrimSpace(line)
		if stamp, ok := strings.CutSuffix(strings.TrimPrefix(line, startPrefix), startSuffix); ok {
			began, _ := time.Parse(time.RFC3339Nano, stamp) // one that cannot be read was long ago
			lives = append(lives, life{began: began})
		} else if len(lives) > 0 {
			lives[len(lives)-1].read(line)
		}
	}
	return lives
}

func (l *life) read(line string) {
	begins := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	// A server that fails before it serves tells its starter why, which ends that call.
	if begins("panic: ") || begins("fatal error: ") || begins(earlyEnd) || l.served && begins("taskledger: ") {
		l.crash = cmp.Or(l.crash, fmt.Sprintf("%.300s", line))
	}
	l.served = l.served || strings.Contains(line, " msg=serving ")
}
