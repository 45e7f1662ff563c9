//go:build !windows

package worker_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

// TestScripts runs each script in a repository.
func TestScripts(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "git")
	testbed.Scripts(t,
		testscript.Params{Dir: "testdata", Setup: testbed.InRepository, Cmds: testbed.ScriptCommands{"work": work}})
}

// TestScriptsWithAReftable runs them again in the ref format that git 3 makes by default.
func TestScriptsWithAReftable(t *testing.T) {
	t.Parallel()
	newer := filepath.Join(os.Getenv("TESTBED_NEWER_GIT"), "git")
	if exec.Command(newer, "init", "--quiet", "--ref-format=reftable", t.TempDir()).Run() != nil {
		testbed.Lacking(t, "git 2.45 or later, on PATH or in the folder $TESTBED_NEWER_GIT")
	}
	var files []string
	for _, name := range []string{"blockers", "checkout", "history", "land", "proof", "saving"} {
		files = append(files, filepath.Join("testdata", name+".txtar"))
	}
	testbed.Scripts(t, testscript.Params{Files: files, Cmds: testbed.ScriptCommands{"work": work},
		Setup: func(env *testscript.Env) error {
			if folder := os.Getenv("TESTBED_NEWER_GIT"); folder != "" {
				env.Setenv("PATH", folder+string(os.PathListSeparator)+env.Getenv("PATH"))
			}
			env.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
			return testbed.InRepository(env)
		}})
}

// work is `taskledger work --until-done` with a short backoff. With !, it must exit with 1.
func work(ts *testscript.TestScript, neg bool, args []string) {
	err := ts.Exec("taskledger", append([]string{"work", "--until-done", "--backoff", "10ms"}, args...)...)
	if !neg {
		ts.Check(err)
	} else if err == nil || err.Error() != "exit status 1" {
		ts.Fatalf("the worker ended with %v, and not with exit code 1", err)
	}
}
