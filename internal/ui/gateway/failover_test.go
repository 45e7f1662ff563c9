package gateway_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

func TestAServerOnNATSCarriesOnThroughAFailover(t *testing.T) {
	t.Parallel()
	folder := testcluster.Folder(filepath.Join(t.TempDir(), "nats"))
	system := testbed.Must(testcluster.Start(t.Context(), folder, testcluster.Plan(1)))(t)
	t.Cleanup(system.Stop)
	serve := func() (*testcluster.Process, *site) {
		server := testbed.Must(system.Serve("taskledger", "--listen", "127.0.0.1:0"))(t)
		return server, &site{T: t, Team: &testbed.Team{URL: testbed.ServedURL(t, server)}, http: &http.Transport{}}
	}
	writer, first := serve()
	_, s := serve()
	operator := testbed.Open(t, system.Options("writer"))
	ann := string(testbed.Must(operator.CreateToken(t.Context(), "ann", ""))(t).Token)
	if _, err := testbed.Open(t, system.Options("ann")).CreateToken(t.Context(), "eve", "admin"); err == nil {
		t.Error("an agent on NATS has made a token")
	}

	stream, lasting, lost := s.follow(ann, "from=1"), s.beginSession(ann, "agent=a"), first.beginSession(ann, "agent=b")
	lasting.ok("TaskPlan", `{"tasks":[{"subject":"One"},{"subject":"Two"}]}`)
	lasting.ok("TaskClaim", `{}`, "task_001")
	lost.ok("TaskClaim", `{}`, "task_002")
	heir := s.beginSession(ann, "agent=b")
	heir.refused("TaskClaim", `{"taskId":"2"}`, "")
	writer.Kill()

	s.call(ann, "create", `{"subject":"Three"}`).is(http.StatusOK, "task_003")
	lasting.ok("TaskUpdate", complete)
	stream.expect(1, 6)
	heir.ok("TaskClaim", `{"taskId":"2"}`)
	s.call(ann, "history", `{}`).is(http.StatusOK, `"user":"ann"`).lacks(`"user":"writer"`)
	s.call(ann, "token_list", `{}`).is(http.StatusForbidden)
	testbed.Must(operator.RevokeToken(t.Context(), "ann"))(t)
	s.call(ann, "list", `{}`).is(http.StatusUnauthorized)
}
