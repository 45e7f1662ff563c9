package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/system/keepalive"
	"github.com/taskledger/taskledger/projections"
)

const (
	// stopGrace is how long a command has to end before it is killed.
	stopGrace = 3 * time.Second
	// briefRun is how long a command runs before its first heartbeat. A shorter
	// one costs the ledger nothing between its start and its end.
	briefRun = 100 * time.Millisecond
	// shareEvery is how often output is shared though it has not grown, for a
	// writer that has taken over.
	shareEvery = 10 * time.Second
	forever    = 100 * 365 * 24 * time.Hour
)

// The points in a claim's lease, in tenths, at which an attempt that could not
// renew it is asked to end by its supervisor, and killed by the guard.
const askAt, killAt = 7, 9

// watch is a job whose command is running.
type watch struct {
	*Supervisor
	Job
	tree   tree
	output *os.File

	sharedSize int64
	sharedAt   time.Time
}

// renewal is the answer to a heartbeat.
type renewal struct {
	commands.Renewal
	sent time.Time
	err  error
}

// wait waits for the command, and reports whether it had to be stopped.
func (w *watch) wait(ctx context.Context, cmd *exec.Cmd) (stopped bool) {
	w.tree.Root, _ = lookup(cmd.Process.Pid) // the PID cannot be reused before Wait
	_ = w.tellGuard()
	if w.started != nil {
		w.started(cmd.Process.Pid)
	}
	began := time.Now()
	exited, exit := context.WithCancel(context.WithoutCancel(ctx))
	supervised := make(chan bool, 1)
	supervise := sync.OnceFunc(func() { supervised <- w.supervise(ctx, exited) })
	defer time.AfterFunc(briefRun, supervise).Stop()
	_ = cmd.Wait() // the caller reads the outcome from cmd.ProcessState
	exit()
	supervise()
	// Processes left in the command's group must not go on working on its task. After a
	// worker's attempt, daemons that have left the group are ended too.
	stopped = <-supervised
	if !stopped && (groupLives(w.tree.Root.PID) || w.Run.Attempt != 0 && w.tree.mayLive(time.Since(began))) {
		w.tree.end(min(stopGrace, w.until(killAt)))
	}
	return stopped
}

// supervise keeps the leases until the command has exited, or stops it.
func (w *watch) supervise(ctx, exited context.Context) (stopped bool) {
	if exited.Err() != nil {
		return w.until(killAt) <= 0
	}
	// Heartbeats go on while the tree is ending, or the run would be lost.
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	renewals := make(chan renewal, 1)
	var heartbeats sync.WaitGroup
	defer heartbeats.Wait()
	defer stopBeating()
	every := commands.RunLease / 5
	if w.Lease > 0 {
		every = min(every, w.Lease/5)
	}
	heartbeats.Go(func() { w.beat(beating, every, renewals) })
	for goOn := true; goOn; {
		select {
		case <-exited.Done():
			if w.until(killAt) > 0 {
				return false
			}
			goOn = false // it may be the guard that ended it
		case r := <-renewals:
			goOn = w.onRenewal(r)
		case <-time.After(w.until(askAt)):
			goOn = false
		case <-ctx.Done():
			goOn = false
		}
	}
	w.tree.end(min(stopGrace, w.until(killAt)))
	return true
}

// beat sends heartbeats, and one at once when a run was asked to stop.
func (w *watch) beat(ctx context.Context, every time.Duration, renewals chan<- renewal) {
	wake := make(chan struct{}, 1)
	go w.client.OnStopRequest(ctx, func() { offer(wake, struct{}{}) })
	keepalive.Run(ctx, every, wake, func(sent time.Time) {
		r := renewal{sent: sent}
		r.Renewal, r.err = w.client.RenewRun(ctx, commands.RenewRun{Run: w.Run.ID, PID: w.tree.Root.PID})
		offer(renewals, r)
		w.share(ctx)
	})
}

// offer sends a value unless the last one has not been taken yet.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// onRenewal acts on a renewal, and reports whether the command may go on.
func (w *watch) onRenewal(r renewal) bool {
	switch {
	case access.IsUnknown(r.err):
		// Nobody could stop the command any more, nor learn how it ends.
		_, _ = io.WriteString(w.output, "taskledger: the run is being stopped, since its token has been revoked\n")
		return false
	case r.err != nil:
		// An unreachable ledger stops only a worker's attempt, and does so when its lease runs low.
		return !errors.Is(r.err, commands.NotRunning)
	case r.StoppedBy != "":
		return false
	case w.Lease == 0:
		return true
	case r.Claim == 0, w.until(askAt) <= 0:
		return false
	case r.Claim == projections.Completed:
		w.Lease = 0 // nobody else will take the task now
	}
	w.Renewed = r.sent
	return w.tellGuard() == nil
}

// until is the time left to a point in the claim's lease, or forever if it has none.
func (w *watch) until(tenths time.Duration) time.Duration {
	if w.Lease == 0 {
		return forever
	}
	return max(w.Lease/10*tenths-time.Since(w.Renewed), 0)
}

func (w *watch) tellGuard() error {
	return w.guard.tell(order{Tree: w.tree, Within: events.Duration(w.until(killAt))})
}

func (w *watch) outputSize() int64 {
	size, _ := w.output.Seek(0, io.SeekEnd)
	return size
}

// share passes on new output for other machines. The file has it either way.
func (w *watch) share(ctx context.Context) {
	size := w.outputSize()
	if size == 0 || size == w.sharedSize && time.Since(w.sharedAt) < shareEvery {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, commands.RunLease/2)
	defer cancel()
	if err := w.client.ShareOutput(ctx, w.Run.ID); err == nil {
		w.sharedSize, w.sharedAt = size, time.Now()
	}
}
