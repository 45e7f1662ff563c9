package landing

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/system/wait"
)

const (
	// checkPoll is how often a check that waits for others looks again.
	checkPoll = 20 * time.Millisecond
	// A running check renews its file each signEvery. One that has not for signLasts is of a
	// worker that was killed or paused, which a lock could not tell.
	signEvery, signLasts = time.Second, 5 * time.Second
	// alonePrefix begins the file's name of a check that no other may join.
	alonePrefix = "alone-"
)

// Failure is the error of a check that did not pass.
type Failure struct {
	Why string
	// Remarks are whole sentences that follow Why in the task's note.
	Remarks []string
	Run     events.RunID
	// Own says that only the task can be meant, as by its own required command.
	Own bool
}

func (f *Failure) Error() string { return f.Why }

// Note gives the reason with its remarks.
func (f *Failure) Note() string {
	if len(f.Remarks) == 0 {
		return f.Why
	}
	return f.Why + ". " + strings.Join(f.Remarks, " ")
}

// Checks bounds how many of a worker's checks run at once, and lets one run with no other
// of any worker in the repository. Checks that share a port or a database fail each other.
type Checks struct {
	repo  *git.Repo
	slots *semaphore.Weighted
}

// NewChecks allows so many checks at once.
func NewChecks(repo *git.Repo, jobs int) *Checks {
	return &Checks{repo, semaphore.NewWeighted(int64(jobs))}
}

// Run runs a check. If that fails beside another, it runs again alone.
func (c *Checks) Run(ctx context.Context, check func(context.Context) error) error {
	alone, err := c.once(ctx, false, check)
	if _, failed := errors.AsType[*Failure](err); failed && !alone {
		_, err = c.once(ctx, true, check)
	}
	return err
}

// once runs a check, and reports whether no other ran meanwhile.
func (c *Checks) once(ctx context.Context, exclusive bool, check func(context.Context) error) (alone bool, err error) {
	if c.slots.Acquire(ctx, 1) != nil {
		return false, context.Cause(ctx)
	}
	defer c.slots.Release(1)
	mark := rand.Text()
	if exclusive {
		mark = alonePrefix + mark
	}
	sign := c.repo.StatePath("checks", mark)
	signing, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		_ = os.Remove(sign)
	}()
	go func() {
		for wait.Sleep(signing, signEvery) == nil {
			_ = os.Chtimes(sign, time.Time{}, time.Now()) // there is none until the check has entered
		}
	}()
	for entered := false; !entered; {
		if entered, alone, err = c.enter(ctx, mark); err != nil {
			return false, err
		}
		if !entered && wait.Sleep(ctx, checkPoll) != nil {
			return false, context.Cause(ctx)
		}
	}
	err = check(ctx)
	last, _ := os.ReadFile(c.repo.StatePath("checks.last"))
	return exclusive || alone && string(last) == mark, err
}

// enter reports whether a check may begin, and whether no other is running. It leaves its mark
// for those that are, which then know that they were not alone. One that waits to be alone
// keeps later ones out, so that they cannot starve it.
func (c *Checks) enter(ctx context.Context, mark string) (entered, first bool, err error) {
	entrance, err := git.LockFile(ctx, c.repo.StatePath("checks.lock"))
	if err != nil {
		return false, false, err
	}
	defer entrance.Release()
	others := slices.DeleteFunc(c.running(), func(other string) bool { return other == mark })
	exclusive := func(mark string) bool { return strings.HasPrefix(mark, alonePrefix) }
	if slices.ContainsFunc(others, exclusive) {
		return false, false, nil
	}
	err = errors.Join(os.MkdirAll(c.repo.StatePath("checks"), 0o700),
		os.WriteFile(c.repo.StatePath("checks", mark), nil, 0o600))
	if err != nil || exclusive(mark) && len(others) > 0 {
		return false, false, err
	}
	return true, len(others) == 0, os.WriteFile(c.repo.StatePath("checks.last"), []byte(mark), 0o600)
}

// running gives the marks of the repository's checks.
func (c *Checks) running() (marks []string) {
	entries, _ := os.ReadDir(c.repo.StatePath("checks")) // there is no folder before the first
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()).Abs() < signLasts {
			marks = append(marks, entry.Name())
		} else {
			_ = os.Remove(c.repo.StatePath("checks", entry.Name()))
		}
	}
	return marks
}
