package client_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// oneTask has c make a task, and gives c and a way to look at the task.
func oneTask(t *testing.T, c *client.Client) (_ *client.Client, look func() client.Task) {
	testbed.Must(c.Create(t.Context(), commands.Create{Subject: "a"}))(t)
	return c, func() client.Task { return testbed.Must(c.Get(t.Context(), replay.Get{ID: "1"}))(t) }
}

// workUntil runs a worker until done holds.
func workUntil(
	t *testing.T, c *client.Client, worker client.Worker, done func() bool,
	do func(context.Context, commands.Claimed) (string, error),
) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- c.Work(ctx, worker, do) }()
	testbed.Eventually(t, "the worker has got there", done)
	stop()
	if err := <-ended; err != nil {
		t.Fatal("Work failed")
	}
}

func TestAWorkerRenewsItsLeaseThroughARestart(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c, look := oneTask(t, ledger.Client("ann"))
		finish := make(chan struct{})
		var fresh events.Time
		workUntil(t, c, client.Worker{Lease: 8 * time.Second}, func() bool {
			switch task := look(); {
			case task.Failures > 0:
				t.Fatal("the claim was lost")
			case task.Status == projections.InProgress && fresh == 0:
				ledger.Crash()
				fresh = look().LeaseExpires
				if fresh <= task.LeaseExpires {
					t.Error("the new server did not extend the lease")
				}
			case task.LeaseExpires > fresh:
				close(finish)
				return true
			}
			return false
		}, func(context.Context, commands.Claimed) (string, error) {
			<-finish
			return "done", nil
		})
		if task := look(); task.Result != "done" {
			t.Fatalf("got %+v", task)
		}
	})
}

func TestAWorkerStopsWhenItsClaimIsLost(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c, look := oneTask(t, ledger.Client("ann"))
		bob := ledger.Client("bob")
		var cause error
		workUntil(t, c, client.Worker{Lease: 4 * time.Second}, func() bool { return len(look().Notes) > 0 },
			func(ctx context.Context, task commands.Claimed) (string, error) {
				takeOver := commands.Update{ID: task.Ref(), Owner: new("bob")}
				takeOver.Force = true
				_, err := bob.Update(t.Context(), takeOver)
				<-ctx.Done()
				cause = context.Cause(ctx)
				return "too late", err
			})
		task := look()
		if !errors.Is(cause, commands.ClaimLost) || task.Owner != "bob" || task.Notes[0].Text != "too late" {
			t.Fatalf("got %v and %+v", cause, task)
		}
	})
}

func TestKeepGivesUpWhenTheLedgerIsGone(t *testing.T) {
	t.Parallel()
	c, _ := oneTask(t, testbed.Client(t, testbed.Dir(t), "ann"))
	const lease = time.Second
	task := testbed.Must(c.Claim(t.Context(), commands.Claim{Terms: commands.Terms{Lease: events.Duration(lease)}}))(t)
	if err := errors.Join(c.Shutdown(t.Context()), os.RemoveAll(c.Options().Dir)); err != nil {
		t.Fatal(err)
	}
	held, stop := c.Keep(t.Context(), task.View, lease)
	defer stop()
	<-held.Done()
	if !errors.Is(context.Cause(held), commands.ClaimLost) {
		t.Fatal(context.Cause(held))
	}
}

func TestAFailingTaskIsHeldAfterItsLastAttempt(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c, look := oneTask(t, ledger.Client("ann"))
		workUntil(t, c, client.Worker{Attempts: 2, Backoff: time.Millisecond}, func() bool { return look().Held },
			func(context.Context, commands.Claimed) (string, error) {
				return "", errors.New("no disk" + strings.Repeat(".", 2*events.MaxText))
			})
		task := look()
		if task.Failures != 2 || len(task.Notes) != 2 || !strings.Contains(task.Notes[1].Text, "no disk") {
			t.Fatalf("got %d failures and %d notes", task.Failures, len(task.Notes))
		}
	})
}

func TestAHandlerThatAddsASubtaskHasNotFailed(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c, look := oneTask(t, ledger.Client("ann"))
		workUntil(t, c, client.Worker{Attempts: 1}, func() bool { return !look().Status.Open() || look().Held },
			func(ctx context.Context, task commands.Claimed) (_ string, err error) {
				if task.ID == 1 && task.Attempt == 1 {
					_, err = c.Create(ctx, commands.Create{Subject: "part", Parent: "1"})
				}
				return "", err
			})
		if task := look(); task.Failures != 0 || len(task.Children) != 1 {
			t.Fatalf("got %+v", task)
		}
	})
}

func TestAnInterruptedWorkerGivesItsTaskBack(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c, look := oneTask(t, ledger.Client("ann"))
		working := make(chan struct{}, 1)
		workUntil(t, c, client.Worker{}, func() bool { return len(working) > 0 },
			func(ctx context.Context, _ commands.Claimed) (string, error) {
				working <- struct{}{}
				<-ctx.Done()
				return "", ctx.Err()
			})
		if task := look(); !task.Ready || task.Owner != "" || task.Failures != 0 {
			t.Fatalf("got %+v", task)
		}
	})
}
