package process

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/projections"
)

// recordFor is how long a background run's end waits for a ledger that is away.
const recordFor = 24 * time.Hour

// Foreground runs a command with the caller's streams, and returns the run once
// it has ended. The command is stopped when ctx ends.
func Foreground(ctx context.Context, c *client.Client, start commands.StartRun, streams Streams) (*client.Run, error) {
	command, err := Find(start.Command)
	if err != nil {
		return nil, err
	}
	s, err := NewSupervisor(ctx, c)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	run, err := c.StartRun(ctx, start, c.Options().WorkDir)
	if err != nil {
		return nil, err
	}
	ctx = client.WithRequestID(ctx, "")
	if repeated(run) {
		return c.Run(ctx, projections.Ref(run.ID.String()), forever)
	}
	end, failure := s.Execute(ctx, Job{Program: command, Run: run, Env: os.Environ(), caller: &streams})
	run, err = c.EndRun(context.WithoutCancel(ctx), end)
	return run, errors.Join(failure, err)
}

// repeated reports whether a request ID has led to a run that another process
// started.
func repeated(run *client.Run) bool { return run.Origin.PID != os.Getpid() }

// handover is what a background run's supervisor is told, beside the command.
type handover struct {
	Options   client.Options
	Task      projections.Ref
	Claim     uint64
	RequestID string
}

// Background starts a command under a supervisor that outlives the caller.
func Background(ctx context.Context, c *client.Client, start commands.StartRun, requestID string) (*client.Run, error) {
	options := c.Options()
	if options.Export != nil {
		return c.StartRun(ctx, start, "") // for its refusal
	}
	input, err := json.Marshal(handover{options, start.Task, start.Claim, requestID})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(options.Binary, append([]string{"supervise", "--"}, start.Command...)...)
	cmd.Stdin, cmd.Env, cmd.SysProcAttr = bytes.NewReader(input), unmarked(), local.Detached()
	report, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var reply api.Reply[*client.Run]
	if err == nil {
		err = json.NewDecoder(report).Decode(&reply)
		go func() { _ = cmd.Wait() }()
	}
	if err != nil {
		return nil, commands.Unavailable.Errorf("the run's supervisor did not start: %v", err).
			WithHint("See whether the run exists with `taskledger runs`.")
	} else if reply.Error != nil {
		return nil, reply.Error
	}
	transport.TellMasked(ctx, reply.Masked)
	return reply.Result, nil
}

// Supervise is the process that Background starts. It reports the run as soon as
// the command has started, and stays until it has ended.
func Supervise(ctx context.Context, words []string, input io.Reader, report io.Writer) {
	reported := false
	var masked secrets.Tally
	answer := func(run *client.Run, err error) {
		reply := api.Reply[*client.Run]{Result: run, Masked: masked.Kinds()}
		if err != nil {
			reply.Error = commands.AsError(err)
		}
		if !reported {
			line, _ := events.Marshal(reply) // it holds only what has come from JSON
			_, _ = report.Write(line)
		}
		reported = true
	}
	answer(supervise(client.WithMasked(ctx, masked.Add), words, input, answer))
}

func supervise(
	ctx context.Context, words []string, input io.Reader, answer func(*client.Run, error),
) (*client.Run, error) {
	var h handover
	if err := json.NewDecoder(input).Decode(&h); err != nil {
		return nil, err
	}
	c, err := client.Open(h.Options)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	command, err := Find(words)
	if err != nil {
		return nil, err
	}
	s, err := NewSupervisor(ctx, c)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	run, err := c.StartRun(client.WithRequestID(ctx, h.RequestID),
		commands.StartRun{Task: h.Task, Claim: h.Claim, Command: words}, h.Options.WorkDir)
	if err != nil || repeated(run) {
		return run, err
	}
	end, failure := s.Execute(ctx, Job{Program: command, Run: run, Env: os.Environ(), started: func(pid int) {
		// This heartbeat records the PID, so that the ledger has it by the time the caller prints it.
		_, _ = c.RenewRun(ctx, commands.RenewRun{Run: run.ID, PID: pid})
		run.PID = pid
		answer(run, nil)
	}})
	for deadline := time.Now().Add(recordFor); ; time.Sleep(time.Second) {
		ended, err := c.EndRun(context.WithoutCancel(ctx), end)
		// If the output file is gone, so is the ledger's folder, and there is nothing to wait for.
		if _, gone := os.Stat(c.OutputFile(run.ID)); !errors.Is(err, commands.Unavailable) || gone != nil ||
			ctx.Err() != nil || time.Now().After(deadline) {
			return ended, errors.Join(failure, err)
		}
	}
}
