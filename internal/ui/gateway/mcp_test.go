package gateway_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
	`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}`

var (
	mcpHeaders = []string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}
	calls      atomic.Int64
)

func toolCall(tool, args string) string {
	const call = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	return fmt.Sprintf(call, calls.Add(1), tool, args)
}

// session is an MCP session, spoken by hand.
type session struct {
	site    *site
	token   string
	headers []string
}

func (s *site) beginSession(token, query string) session {
	s.Helper()
	id := s.send(token, "POST /mcp?"+query, initialize, mcpHeaders...).is(http.StatusOK).header.Get("Mcp-Session-Id")
	headers := slices.Clip(append([]string{"Mcp-Session-Id: " + id}, mcpHeaders...))
	s.send(token, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, headers...).
		is(http.StatusAccepted)
	return session{s, token, headers}
}

func (m session) try(tool, args string) reply {
	m.site.Helper()
	return m.site.send(m.token, "POST /mcp", toolCall(tool, args), m.headers...)
}

func (m session) ok(tool, args string, words ...string) reply {
	m.site.Helper()
	return m.try(tool, args).is(http.StatusOK, words...).lacks(`"isError":true`)
}

func (m session) refused(tool, args, code string) {
	m.site.Helper()
	m.try(tool, args).is(http.StatusOK, `"isError":true`, `"text":"`+code)
}

func (m session) end() {
	m.site.Helper()
	m.site.send(m.token, "DELETE /mcp", "", m.headers...).is(http.StatusNoContent)
}

type withToken struct {
	http.RoundTripper
	token string
}

func (w withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+w.token)
	return w.RoundTripper.RoundTrip(r)
}

// connectSDK connects the Go SDK's client, which first tries the protocol that has no sessions.
func (s *site) connectSDK(token string) *sdk.ClientSession {
	s.Helper()
	way := &sdk.StreamableClientTransport{
		Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: withToken{s.http, token}}, MaxRetries: -1,
	}
	connected := testbed.Must(sdk.NewClient(&sdk.Implementation{Name: "go"}, nil).Connect(s.Context(), way, nil))(s)
	s.Cleanup(func() { _ = connected.Close() })
	return connected
}

const complete = `{"taskId":"1","status":"completed"}`

func TestASessionBelongsToItsToken(t *testing.T) {
	s := newSite(t)
	ann := s.beginSession(s.ann, "")
	ann.ok("TaskCreate", `{"subject":"One"}`)
	ann.ok("TaskClaim", `{}`, "task_001")
	for _, method := range []string{"POST", "GET", "DELETE"} {
		s.send(s.admin, method+" /mcp", toolCall("TaskUpdate", complete), ann.headers...).is(http.StatusNotFound)
	}
	s.beginSession(s.bob, "agent=host@ann").refused("TaskUpdate", complete, "not_owner")
	s.beginSession(s.ann, "").refused("TaskUpdate", complete, "not_owner")
	auditor := s.beginSession(s.auditor, "")
	auditor.ok("TaskGet", `{"taskId":"1"}`, "host@ann")
	auditor.refused("TaskCreate", `{"subject":"Two"}`, "unauthorized")

	// Each call renews the lease, and the origin is not the server's.
	before := s.call(s.ann, "get", `{"id":"1"}`).lacks("worktree").get("result.leaseExpires")
	testbed.Eventually(t, "a call has renewed the lease", func() bool {
		ann.ok("TaskList", `{}`)
		return s.call(s.ann, "get", `{"id":"1"}`).get("result.leaseExpires") > before
	})
	ann.ok("TaskUpdate", complete)
}

func TestTheNextSessionTakesOverFromOneThatHasEnded(t *testing.T) {
	s := newSite(t)
	first := s.beginSession(s.ann, "")
	first.ok("TaskPlan", `{"tasks":[{"subject":"One"},{"subject":"Two"}]}`)
	first.ok("TaskClaim", `{}`, "task_001")
	first.end()
	second := s.beginSession(s.ann, "")
	second.ok("TaskClaim", `{}`, "task_001")

	s.Restart()
	s.http.CloseIdleConnections()
	second.try("TaskList", `{}`).is(http.StatusNotFound)
	s.beginSession(s.bob, "agent=host@ann").refused("TaskClaim", `{"taskId":"1"}`, "")
	third := s.beginSession(s.ann, "")
	third.ok("TaskClaim", `{}`, "task_001")
	third.ok("TaskUpdate", complete)
}

func TestAWaitingClaimWhoseCallerHasGoneTakesNothing(t *testing.T) {
	s := newSite(t)
	ann := s.beginSession(s.ann, "")
	ann.ok("TaskList", `{}`)
	// Nothing shows that a claim waits, or has been woken, so it is given the time of some other calls.
	meanwhile := func() {
		for range 100 {
			s.call(s.bob, "list", `{"status":"in_progress"}`).is(http.StatusOK).lacks("Free")
		}
	}
	for path, body := range map[string]string{
		"/v1/main/claim": `{"wait":"3s"}`, "/mcp": toolCall("TaskClaim", `{"waitSeconds":50}`),
	} {
		caller := s.post(s.ann, path, body, ann.headers...)
		meanwhile()
		_ = caller.Close()
		meanwhile()
		id := s.call(s.bob, "create", `{"subject":"Free"}`).is(http.StatusOK).get("result.id")
		meanwhile()
		s.call(s.bob, "complete", `{"id":"`+id+`"}`).is(http.StatusOK)
	}
}
