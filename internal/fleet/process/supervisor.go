// Package process starts and supervises the commands of runs and workers.
//
// A supervisor is a command's parent. It alone signals the command's processes,
// renews its leases and records its end.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
)

// CannotStart is a shell's exit code for a program that it cannot execute.
const CannotStart = 126

// Supervisor runs commands, any number at once.
type Supervisor struct {
	client *client.Client
	guard  *guard
}

// NewSupervisor starts the process that guards its commands.
func NewSupervisor(ctx context.Context, c *client.Client) (*Supervisor, error) {
	PruneDaily(ctx, c)
	guard, err := startGuard(c.Options().Binary)
	return &Supervisor{c, guard}, err
}

// Close ends the guard, once no command runs.
func (s *Supervisor) Close() { s.guard.close() }

// Program is a command line, and the absolute path of its first word.
type Program struct {
	Words []string
	path  string
}

// Find looks up the program of a command line, or says why it cannot be run.
func Find(words []string) (p Program, err error) {
	p.Words = words
	if p.path, err = lookPath(words[0]); err == nil {
		p.path, err = filepath.Abs(p.path)
	}
	if err != nil && words[0] == "sh" {
		return p, commands.Invalid.Errorf("cannot run sh: %v", errors.Unwrap(err)).
			WithHint("Put a POSIX shell on PATH. On Windows, install Git for Windows, which has one.")
	} else if err != nil {
		return p, commands.Invalid.Errorf("cannot run %.200q: %v", words[0], errors.Unwrap(err)).
			WithHint("Give the program and each argument as a word of its own. For shell syntax, use `sh -c '…'`.")
	}
	return p, nil
}

// FindShell is Find for a line of the platform's shell. An empty line gives none.
func FindShell(line string) (*Program, error) {
	if line == "" {
		return nil, nil
	}
	words := []string{"sh", "-c", line}
	if runtime.GOOS == "windows" {
		words = []string{"cmd", "/C", line}
	}
	p, err := Find(words)
	return &p, err
}

// Job is one run of a command.
type Job struct {
	Program
	Run *client.Run
	Dir string
	Env []string
	// Input is the standard input of a command that has no caller.
	Input []byte
	// caller, if set, shares its streams and its terminal with the command.
	caller *Streams
	// Lease is that of an attempt's claim, which was last renewed no earlier than
	// Renewed.
	Lease   time.Duration
	Renewed time.Time
	// started, if set, is told the process's ID.
	started func(pid int)
}

// Streams are the standard streams of a foreground run's caller.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Execute runs a job to its end, which the caller has to record. It stops the
// command when ctx ends. An error is this machine's fault, not the command's.
func (s *Supervisor) Execute(ctx context.Context, j Job) (commands.EndRun, error) {
	end := commands.EndRun{Run: j.Run.ID, ExitCode: CannotStart}
	output, err := createOutput(s.client, j.Run.ID)
	if err != nil {
		return end, commands.Unavailable.Errorf("cannot make the run's output file: %v", err).
			WithHint("Check the space and permissions there.")
	}
	defer func() { _ = output.Close() }()

	w := &watch{Supervisor: s, Job: j, tree: newTree(), output: output}
	// The guard is told before the command starts, so that the command never runs unguarded.
	if err := w.tellGuard(); err != nil {
		return end, err
	}
	defer func() { _ = s.guard.tell(order{Tree: w.tree, Forget: true}) }()
	cmd := &exec.Cmd{Path: j.path, Args: j.Words, Dir: j.Dir, Env: slices.Concat(j.Env, []string{w.tree.Mark})}
	var pipes pipeSet
	if err = pipes.connect(cmd, j, &boundedFile{file: output, limit: maxOutput, kept: keptOutput}); err == nil {
		w.tree.Output = pipes.output
		keepShellLine(cmd)
		err = cmd.Start()
	}
	if err != nil {
		_, _ = fmt.Fprintln(cmd.Stderr, "taskledger:", err)
	}
	pipes.started()
	if err == nil {
		end.Stopped = w.wait(ctx, cmd)
		end.PID, end.ExitCode = cmd.Process.Pid, exitCode(cmd.ProcessState)
	}
	pipes.finish()
	w.share(context.WithoutCancel(ctx))
	end.OutputSize = w.outputSize()
	return end, nil
}

// exitCode is the code that a shell would give.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
