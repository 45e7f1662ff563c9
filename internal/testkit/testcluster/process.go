package testcluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// patience bounds every wait, and is far beyond need.
const patience = 90 * time.Second

// Process is a program that can be killed and started again.
type Process struct {
	// Log is the file that gets all its output.
	Log string

	dir    string
	args   []string
	cmd    *exec.Cmd
	exited chan struct{}
	// logFrom is where the output of the last start begins.
	logFrom int
}

// Program prepares a command that runs in dir, and logs to a file there.
func Program(dir string, args []string) *Process {
	return &Process{Log: Folder(dir).path(filepath.Base(args[0]) + ".log"), dir: dir, args: args}
}

// Start runs the program, unless it is running.
func (p *Process) Start() error {
	if p.Running() {
		return nil
	}
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	p.logFrom += len(p.Output())
	cmd, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = p.dir, log, log, endsWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // most are killed
		close(exited)
	}()
	return nil
}

// Running reports whether the program has been started and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// PID is that of the last start.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends the program a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the program the hard way, and waits until it is gone.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // it may just have ended
		<-p.exited
	}
}

// Output is what the program has printed since its last start.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.Log) // there is none before the first start
	return string(text[min(p.logFrom, len(text)):])
}

// Await waits until ready holds. It fails if the program ends first.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready() {
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		if ready() {
			break
		}
		output := p.Output()
		return fmt.Errorf("%s did not get ready:\n%s", p.args[0], output[max(len(output)-4000, 0):])
	}
	return nil
}

// AwaitOutput waits until the program has printed text.
func (p *Process) AwaitOutput(ctx context.Context, text string) error {
	return p.Await(ctx, func() bool { return strings.Contains(p.Output(), text) })
}

// natsServer builds the nats-server that go.mod names, into Go's cache.
var natsServer = sync.OnceValues(func() (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "tool", "-n", "nats-server")
	cmd.Stderr = &stderr
	path, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("build nats-server, which needs Go and this repository: %w\n%s", err, &stderr)
	}
	return strings.TrimSpace(string(path)), nil
})

// NATS prepares a nats-server that goes by the nats.conf in dir.
func NATS(dir string) (*Process, error) {
	binary, err := natsServer()
	return &Process{Log: Folder(dir).path("nats.log"), dir: dir, args: []string{binary, "-c", "nats.conf"}}, err
}
