package testbed

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taskledger/taskledger/internal/ui/cli"
	"github.com/taskledger/taskledger/internal/version"
)

// VersionVariable makes the program under test pass for another version.
const VersionVariable = "TESTBED_VERSION"

// Main is a TestMain that puts the test binary on PATH as taskledger, so that
// the race detector covers the servers too.
func Main(m *testing.M) {
	testscript.Main(isolated{m}, map[string]func(){"taskledger": func() {
		version.Version = cmp.Or(os.Getenv(VersionVariable), version.Version)
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// isolated keeps tests, and the programs that they start, from the user's
// settings and home folder.
type isolated struct{ *testing.M }

func (m isolated) Run() int {
	scratch, err := os.MkdirTemp("", "taskledger-home")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// Go's caches stay where they are, or nats-server would be fetched and built anew.
	for _, name := range []string{"GOENV", "GOCACHE", "GOMODCACHE"} {
		if path, err := exec.Command("go", "env", name).Output(); err == nil {
			_ = os.Setenv(name, strings.TrimSpace(string(path)))
		}
	}
	for _, variable := range os.Environ() {
		// Under a git hook, GIT_DIR would lead a test's git to the real repository.
		name, _, _ := strings.Cut(variable, "=")
		if family, _, _ := strings.Cut(name, "_"); family == "TASKLEDGER" || family == "GIT" || family == "XDG" {
			_ = os.Unsetenv(name)
		}
	}
	// Chromium writes to the home folder whatever its profile.
	_, _ = os.Setenv("HOME", scratch), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	// Backups go here on every platform, and not into a home folder that a test has put in its repository.
	_ = os.Setenv("XDG_STATE_HOME", filepath.Join(scratch, "state"))
	// The race detector otherwise sleeps for a second at each exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	return m.M.Run()
}
