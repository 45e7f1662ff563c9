package testbed

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// ScriptCommands are commands for test scripts, by name.
type ScriptCommands = map[string]func(ts *testscript.TestScript, neg bool, args []string)

// Scripts runs the test scripts that params name. Each has its own ledger in
// $WORK/ledger, acts as ann, and lives in UTC. Beside params.Cmds there are:
//
//	refused CODE ARGS…      taskledger ARGS… fails with that error code, its exit code and no output
//	exits N CMD…            CMD ends with exit code N
//	eventually REGEXP CMD…  CMD is repeated until its output matches
//	capture VAR REGEXP      sets $VAR to the first group that matches in stdout
//	killserver              sends the ledger's server SIGKILL
func Scripts(t *testing.T, params testscript.Params) {
	t.Helper()
	commands := ScriptCommands{
		"refused": refused, "exits": exits, "eventually": eventually, "capture": capture, "killserver": killServer,
	}
	maps.Copy(commands, params.Cmds)
	params.Cmds = commands
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
		state, err := os.MkdirTemp(os.Getenv("HOME"), "state") // Main removes it
		if err != nil {
			return err
		}
		env.Setenv("XDG_STATE_HOME", state)
		env.Setenv("TASKLEDGER_DIR", filepath.Join(env.WorkDir, "ledger"))
		env.Setenv("TASKLEDGER_AGENT", "ann")
		env.Setenv("TASKLEDGER_TIMEOUT", Patience.String())
		env.Setenv("TZ", "UTC")
		env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
		env.Setenv("GORACE", os.Getenv("GORACE"))
		env.Defer(func() { Sweep(env.WorkDir, t.Errorf) })
		if setup != nil {
			return setup(env)
		}
		return nil
	}
	testscript.Run(t, params)
}

var exitCodes = map[string]int{
	"invalid": 2, "too_large": 2, "none_ready": 3, "unavailable": 4, "unauthorized": 4, "damaged": 5,
}

func refused(ts *testscript.TestScript, neg bool, args []string) {
	code := args[0]
	exits(ts, neg, append([]string{strconv.Itoa(max(exitCodes[code], 1)), "taskledger"}, args[1:]...))
	if stderr := ts.ReadFile("stderr"); !strings.Contains(stderr, "taskledger: "+code+": ") &&
		!strings.Contains(stderr, `"code":"`+code+`"`) {
		ts.Fatalf("the error is not %s", code)
	}
	if ts.ReadFile("stdout") != "" {
		ts.Fatalf("a failure must leave stdout empty")
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func eventually(ts *testscript.TestScript, _ bool, args []string) {
	want := regexp.MustCompile("(?m)" + args[0])
	if !poll(func() bool {
		_ = ts.Exec(args[1], args[2:]...) // its output decides
		return want.MatchString(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	}) {
		ts.Fatalf("the output never matched %s", args[0])
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("no group of %s matches stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func killServer(ts *testscript.TestScript, _ bool, _ []string) {
	if !Kill(ts.Getenv("TASKLEDGER_DIR")) {
		ts.Fatalf("no server was running")
	}
}
