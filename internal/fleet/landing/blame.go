package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taskledger/taskledger/internal/system/wait"
)

// Broken is the error of a target that fails the check by itself.
type Broken struct {
	Commit string
	*Failure
}

// blame finds out whose fault a failed check is.
func (q *Queue) blame(ctx context.Context, change Change, e *entry, failure *Failure, alone bool) error {
	if err := e.awaitTurn(ctx, change); err != nil {
		return err
	}
	if broken := q.Broken(); broken != nil && broken.Commit == e.base {
		return broken
	}
	if !alone {
		return errSuspect
	}
	if !failure.Own {
		if err := q.checkTarget(ctx, change, e.base); err != nil {
			return err
		}
		failure.Remarks = append(failure.Remarks, fmt.Sprintf("Without this work, %s passes.", q.Target.Name()))
	}
	return failure
}

func (q *Queue) checkTarget(ctx context.Context, change Change, commit string) error {
	change.Waiting("for other checks")
	err := q.checks.Run(ctx, func(ctx context.Context) error { return change.CheckTarget(ctx, commit) })
	failure, failed := errors.AsType[*Failure](err)
	if !failed {
		if err == nil {
			q.broken.Store(nil)
		}
		return err
	}
	if tip, err := q.Target.Tip(ctx); err != nil || tip != commit {
		return cmp.Or(err, errMoved)
	}
	broken := &Broken{commit, failure}
	q.broken.Store(broken)
	return broken
}

// Broken says how the target failed the check, or is nil if it is not known to.
func (q *Queue) Broken() *Broken { return q.broken.Load() }

// AwaitRepair waits until a broken target has moved, or passes after all. It is checked
// again after each pause, since the cause may lie outside the repository.
func (q *Queue) AwaitRepair(ctx context.Context, change Change, broken *Broken, pause func() time.Duration) error {
	for due := time.Now().Add(pause()); ; {
		change.Waiting(fmt.Sprintf("for %s to pass the check", q.Target.Name()))
		if wait.Sleep(ctx, q.Target.pollEvery()) != nil {
			return context.Cause(ctx)
		}
		tip, err := q.Target.Tip(ctx)
		if err != nil || tip != broken.Commit || q.Broken() == nil {
			return err
		}
		if time.Now().After(due) {
			err := q.checkTarget(ctx, change, tip)
			if _, still := errors.AsType[*Broken](err); !still && !errors.Is(err, errMoved) {
				return err
			}
			due = time.Now().Add(pause())
		}
	}
}
