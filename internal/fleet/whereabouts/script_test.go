//go:build !windows

package whereabouts_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// TestScripts runs each script in a repository, with these further commands:
//
//	sh SCRIPT               runs a shell script
//	task SCRIPT [FLAGS…]    makes a task, and has a worker with those flags do it by that script
//	finds [KIND:TASK…]      those are the open incidents that look at git, in order
//	mend                    runs the command of each of them
func TestScripts(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "git")
	testbed.Scripts(t, testscript.Params{Dir: "testdata", Setup: testbed.InRepository, Cmds: testbed.ScriptCommands{
		"sh": sh, "task": task, "finds": finds, "mend": mend,
	}})
}

func sh(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("sh", "-ec", args[0])) }

func task(ts *testscript.TestScript, neg bool, args []string) {
	ts.Check(ts.Exec("taskledger", "create", "Some work"))
	work := append([]string{"work", "--until-done", "--attempts", "1"}, args[1:]...)
	err := ts.Exec("taskledger", append(work, "--", "sh", "-ec", args[0])...)
	if neg != (err != nil) {
		ts.Fatalf("the worker ended with %v", err)
	}
}

func open(ts *testscript.TestScript) []replay.Incident {
	ts.Check(ts.Exec("taskledger", "incidents", "--open", "--json"))
	if remark := ts.ReadFile("stderr"); remark != "" {
		ts.Fatalf("%s", remark)
	}
	var findings replay.Findings
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &findings))
	return slices.DeleteFunc(findings.Incidents, func(incident replay.Incident) bool {
		return incident.Kind != replay.Unlanded && incident.Kind != replay.WorkLost
	})
}

func finds(ts *testscript.TestScript, _ bool, want []string) {
	var got []string
	for _, incident := range open(ts) {
		got = append(got, string(incident.Kind)+":"+strings.TrimLeft(incident.Task.String(), "task_0"))
	}
	if !slices.Equal(got, want) {
		ts.Fatalf("found %v", got)
	}
}

func mend(ts *testscript.TestScript, _ bool, _ []string) {
	for _, incident := range open(ts) {
		sh(ts, false, []string{incident.Command})
	}
}
