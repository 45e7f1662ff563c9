// Package git drives the git program, which honours the user's configuration, hooks
// and filters as no library does.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/wait"
)

const (
	// lockPatience is how long a command is repeated while another git process holds
	// one of git's own locks.
	lockPatience = 2 * time.Second
	// pipePatience is how long a daemon that a hook started may hold git's output.
	pipePatience = time.Second
	// maxMessage bounds what is kept of a failed command's output, in bytes.
	maxMessage = 2000
)

// settings make commits durable before the ledger is told of them, and leave the
// repository's upkeep to its owner's commands.
var settings = []string{"-c", "core.fsync=objects,reference", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}

// Dir runs git in one folder.
type Dir struct {
	Path string
	// Limit, unless it is zero, bounds each command with its hooks.
	Limit time.Duration

	env   []string
	input string
	quiet []string
	locks []*os.File
}

// WithEnv returns a Dir whose commands have further variables.
func (d Dir) WithEnv(variables ...string) Dir {
	d.env = slices.Concat(d.env, variables)
	return d
}

// WithInput returns a Dir whose commands read text on standard input.
func (d Dir) WithInput(text string) Dir {
	d.input = text
	return d
}

// Unnoticed returns a Dir whose commands run no hook and start no file monitor.
func (d Dir) Unnoticed() Dir {
	d.quiet = []string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"-c", "hook.reference-transaction.enabled=false", // for hooks that the configuration defines
	}
	return d
}

// Holding returns a Dir whose commands inherit a lock. A git that outlives a killed
// worker then keeps the next worker out until it has finished.
func (d Dir) Holding(lock *Lock) Dir {
	d.locks = slices.Concat(d.locks, inheritable(lock.file))
	return d
}

// Error is a git command that failed.
type Error struct {
	Command  string
	ExitCode int
	// Message is the end of what it printed.
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s failed: %s", e.Command, e.Message) }

// Exited reports whether err is a git command that ended with that code.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run runs a git command, and returns its standard output without the last line
// break, even if it fails. The command and its hooks are ended when ctx ends.
func (d Dir) Run(ctx context.Context, args ...string) (string, error) {
	deadline := time.Now().Add(lockPatience)
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		out, err := d.runOnce(ctx, args)
		failure, failed := errors.AsType[*Error](err)
		if !failed || !failure.metLock() || time.Now().After(deadline) {
			return out, err
		}
		if wait.Sleep(ctx, pause) != nil {
			return out, context.Cause(ctx)
		}
	}
}

// Do is Run for a command whose output is of no use.
func (d Dir) Do(ctx context.Context, args ...string) error {
	_, err := d.Run(ctx, args...)
	return err
}

// DoEach runs commands in order, and stops at the first that fails.
func (d Dir) DoEach(ctx context.Context, commands [][]string) error {
	for _, args := range commands {
		if err := d.Do(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// metLock goes by the quoted name of the lock's file, which no translation changes.
func (e *Error) metLock() bool { return e.ExitCode != 0 && strings.Contains(e.Message, ".lock': ") }

func (d Dir) runOnce(ctx context.Context, args []string) (string, error) {
	if d.Limit > 0 {
		var stop func()
		ctx, stop = context.WithTimeoutCause(ctx, d.Limit,
			fmt.Errorf("git %s, or a hook of it, was stopped after %s", verbOf(args), d.Limit))
		defer stop()
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", d.Path}, settings, d.quiet, args)...)
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = d.env, d.locks, &stdout, &stderr
	if d.input != "" {
		cmd.Stdin = strings.NewReader(d.input)
	}
	// Ctrl-C must not leave a checkout half done, and a prompt must fail rather than wait.
	cmd.SysProcAttr, cmd.WaitDelay = local.Detached(), pipePatience
	cmd.Cancel = func() error { return terminate(cmd.Process) }
	err := cmd.Run()
	out := strings.TrimSuffix(stdout.String(), "\n")
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	case !exited:
		return out, err
	}
	message := strings.TrimSpace(stderr.String())
	if message == "" {
		message = strings.TrimSpace(out)
	}
	message = strings.ToValidUTF8(message[max(len(message)-maxMessage, 0):], "")
	return out, &Error{Command: verbOf(args), ExitCode: exit.ExitCode(), Message: message}
}

func verbOf(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// Fields splits the output of a command that was given -z.
func Fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Literal makes pathspecs that match those paths alone, whatever characters they have.
func Literal(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(top,literal)" + path
	}
	return specs
}

// Names lists paths in a message, leaving out the end of a long list.
func Names(paths []string) string {
	const shown = 10
	if len(paths) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
	}
	return strings.Join(paths, ", ")
}
