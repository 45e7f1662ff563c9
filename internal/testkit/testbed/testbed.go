// Package testbed runs the real program in tests: real processes, a real NATS
// server and real signals, in scratch folders.
package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/local"
)

// Patience bounds every wait. It is far beyond need, so that a busy machine
// fails no test.
const Patience = 90 * time.Second

// Dir returns a folder for a ledger. Its server is ended with the test.
func Dir(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	t.Cleanup(func() { Sweep(root, t.Errorf) })
	return filepath.Join(root, "ledger")
}

// Sweep ends the servers of all ledgers below root, and reports any that
// crashed or raced.
func Sweep(root string, report func(format string, args ...any)) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "server.lock" {
			return nil //nolint:nilerr // a folder may vanish during the walk
		}
		folder := local.Folder(filepath.Dir(path))
		if err := folder.Shutdown(ctx); err != nil {
			report("end the server of %s: %v", folder, err)
		}
		reportFailure(folder.Log(), report)
		return nil
	})
}

// reportFailure reports a crash or a race in a server's log.
func reportFailure(path string, report func(format string, args ...any)) {
	if log, _ := os.ReadFile(path); regexp.MustCompile("DATA RACE|panic:|panic serving").Match(log) {
		report("the server with the log %s failed:\n%s", path, log)
	}
}

// Client opens the ledger in dir as an agent. It is closed with the test.
func Client(t testing.TB, dir, agent string) *client.Client {
	t.Helper()
	return Open(t, client.Options{Dir: dir, Agent: agent})
}

// Command prepares a call of the CLI on the ledger in dir. It is killed with
// the test.
func Command(t testing.TB, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "taskledger", args...)
	cmd.Dir, cmd.Env = filepath.Dir(dir), append(os.Environ(), "TASKLEDGER_DIR="+dir,
		"TASKLEDGER_TIMEOUT="+Patience.String())
	return cmd
}

// JSON calls the CLI with --json, and decodes what it prints.
func JSON[T any](t testing.TB, dir string, args ...string) (result T) {
	t.Helper()
	cmd := Command(t, dir, append([]string{"--json"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		t.Fatalf("taskledger %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return result
}

// Kill sends SIGKILL to the server of the ledger in dir, waits until it is
// gone, and reports whether there was one.
func Kill(dir string) bool {
	conn, address, err := local.Folder(dir).Dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	process, err := os.FindProcess(address.PID)
	return err == nil && process.Kill() == nil && poll(conn.IsClosed)
}

// Eventually waits for something that gives no signal.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

func poll(holds func() bool) bool {
	for deadline, pause := time.Now().Add(Patience), time.Millisecond; !holds(); pause = min(2*pause,
		100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Must unwraps a result, and fails the test on an error: Must(c.Get(…))(t).
func Must[T any](result T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}

// Need skips a test whose program is missing, but never in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Lacking(t, program)
	}
	return path
}

// Lacking skips a test for want of something, but fails it in CI.
func Lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must have %s", what)
	}
	t.Skipf("needs %s", what)
}
