package gateway_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

// The run claims to be on the server's machine, with the server's own files and process.
func TestARemoteCallerReachesNeitherFilesNorProcesses(t *testing.T) {
	s := newSite(t)
	file := s.Owner.OutputFile(1)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte("private words"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.call(s.ann, "create", `{"subject":"One"}`).is(http.StatusOK)
	s.send(s.ann, "POST /v1/main/start_run", fmt.Sprintf(
		`{"origin":{"host":%q,"pid":%d,"worktree":%q},"args":{"task":"1","command":["make"],"outputDir":%q}}`,
		testbed.Must(os.Hostname())(t), s.Server.PID(), s.Dir, filepath.Dir(file)+string(filepath.Separator),
	)).is(http.StatusOK)
	s.call(s.ann, "renew_run", fmt.Sprintf(`{"run":"run_001","pid":%d}`, s.Server.PID())).is(http.StatusOK)

	session := s.beginSession(s.ann, "agent=ann")
	session.ok("TaskOutput", `{"task_id":"run_001","block":false}`).lacks("private words")
	s.send(s.admin, "GET /task/1", "").is(http.StatusOK, "run_001").lacks("private words")
	s.call(s.admin, "get_tail", `{"run":"run_001"}`).is(http.StatusOK).lacks("cHJpdmF0")
	output := testbed.Must(s.Client("ann", "").Output(t.Context(), client.Output{ID: "run_001"}))(t)
	if output.Output != "" {
		t.Errorf("the client has read %q", output.Output)
	}

	// To stop a run only asks its supervisor.
	requests := s.follow(s.ann, "type=run.stop_requested")
	stopping := s.post(s.ann, "/mcp", toolCall("TaskStop", `{"task_id":"run_001"}`), session.headers...)
	requests.expect(4, 4)
	s.call(s.ann, "end_run", `{"run":"run_001","stopped":true}`).is(http.StatusOK)
	s.read("TaskStop", stopping.response(t, http.StatusOK)).is(http.StatusOK, "stopped")
	if !s.Server.Running() {
		t.Fatal("the server has ended")
	}
}

// lostWork makes the folder a repository with a commit that no branch has, and prints its parent and it.
const lostWork = `
	git init --quiet
	commit() { git -c user.name=ann -c user.email=ann@example.com commit --quiet --allow-empty --message "$1"; }
	commit Start && echo work >file && git add file && commit Work
	git rev-parse HEAD~ HEAD && git reset --quiet --hard HEAD~`

func TestPagesTellNothingOfTheServersFoldersOrRepository(t *testing.T) {
	s := newSite(t)
	home, shell := filepath.Dir(s.Dir), exec.Command(testbed.Need(t, "sh"), "-ec", lostWork)
	shell.Dir = home
	commits := strings.Fields(string(testbed.Must(shell.Output())(t)))
	s.call(s.ann, "create", `{"subject":"One"}`).is(http.StatusOK)
	origin := fmt.Sprintf(`{"origin":{"host":%q,"worktree":%q}}`, testbed.Must(os.Hostname())(t), home+"-missing")
	s.send(s.ann, "POST /v1/main/claim", origin).is(http.StatusOK)
	s.call(s.ann, "checkpoint", fmt.Sprintf(
		`{"id":"1","claim":2,"ref":"refs/taskledger/a","worktree":%q,"work":{"base":%q,"commit":%q,"files":1}}`,
		home, commits[0], commits[1])).is(http.StatusOK)
	s.call(s.ann, "release", `{"id":"1"}`).is(http.StatusOK)

	for _, view := range []struct{ page, verb, sign string }{
		{"/task/1", "why 1", "it worked is gone"}, {"/task/1", "why 1", "no worktree"},
		{"/incidents", "incidents", "no worktree"},
	} {
		out := testbed.Must(testbed.Command(t, s.Dir, strings.Fields(view.verb)...).Output())(t)
		if !strings.Contains(string(out), view.sign) {
			t.Errorf("on the server's machine, %s does not say %q:\n%s", view.verb, view.sign, out)
		}
		s.send(s.admin, "GET "+view.page, "").is(http.StatusOK).lacks(view.sign)
	}
}
