package gateway_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

func TestEachRoleAgainstEachOperation(t *testing.T) {
	s := newSite(t)
	s.call(s.ann, "create", `{"subject":"One"}`).is(http.StatusOK)
	for _, token := range []string{s.auditor, s.ann, s.admin} {
		before := s.head()
		for _, op := range api.Handlers() {
			forAdmins := strings.HasPrefix(op.Name, "token_") || op.Name == "restore" || op.Name == "redact"
			changes := op.Command != nil || op.Name == "share_tail"
			barred := forAdmins && token != s.admin || changes && token == s.auditor
			got := s.call(token, op.Name, `{}`)
			if barred {
				got.is(http.StatusForbidden, `"code":"unauthorized"`)
			} else if !slices.Contains([]int{200, 400, 404, 409}, got.status) {
				t.Errorf("%.12s: %s gives %d: %s", token, op.Name, got.status, got.body)
			}
		}
		if token == s.auditor && s.head() != before {
			t.Error("an auditor has changed the ledger")
		}
	}
}

func TestNoRouteAnswersWithoutAToken(t *testing.T) {
	s := newSite(t)
	s.call(s.ann, "create", `{"subject":"Private"}`).is(http.StatusOK)
	routes := []string{
		"GET /v1/main/events?from=1", "GET /v1/openapi.json", "GET /v1/main/list", "POST /v1/main/nothing",
		"POST /v1/other/create", "GET /mcp", "POST /mcp", "DELETE /mcp", "GET /", "GET /graph", "GET /timeline",
		"GET /incidents", "GET /task/1", "POST /task/1/hold", "GET /events", "GET /static/app.js", "GET /metrics",
		"GET /?token=" + s.admin, "GET /v1/main/events?access_token=" + s.admin,
	}
	for _, op := range api.Handlers() {
		routes = append(routes, "POST /v1/main/"+op.Name)
	}
	s.call(s.admin, "token_revoke", `{"name":"bob"}`).is(http.StatusOK)
	// Neither a cookie that holds a token, nor the hash that the ledger keeps, is a way in.
	body, cookie := `{"credential":"`+access.Secret(s.admin).Hash()+`"}`, "Cookie: taskledger="+s.admin
	for _, token := range []string{"", "wrong", s.bob, s.ann + "A", strings.Replace(s.ann, "main", "other", 1)} {
		for _, route := range routes {
			got := s.send(token, route, body, cookie).is(http.StatusUnauthorized).lacks("Private", "tlk.")
			if got.header.Get("WWW-Authenticate") == "" {
				t.Errorf("%s does not say how to sign in", route)
			}
		}
	}
	s.send(s.ann, "POST /v1/main/token_list", body).is(http.StatusForbidden)
	s.send(s.admin, "POST /v1/other/create", `{"args":{"subject":"x"}}`).is(http.StatusForbidden, "the ledger main")
	s.send("", "GET /healthz", "").is(http.StatusOK)
	s.send("", "GET /signin", "").is(http.StatusOK, "Sign in")
}

func TestAClaimAndARunBelongToTheirToken(t *testing.T) {
	s := newSite(t)
	s.call(s.ann, "create", `{"subject":"One"}`).is(http.StatusOK)
	claim := s.call(s.ann, "claim", `{}`).is(http.StatusOK, `"owner":"ann"`).get("result.claim")
	s.call(s.ann, "start_run", `{"command":["make"]}`).is(http.StatusOK)
	held := `{"id":"1","claim":` + claim
	for _, try := range [][2]string{
		{"complete", held + `}`}, {"release", held + `}`}, {"heartbeat", held + `}`}, {"delete", held + `}`},
		{"update", held + `,"owner":"bob"}`}, {"end_run", `{"run":"run_001"}`}, {"stop", `{"target":"run_001"}`},
		{"share_tail", `{"run":"run_001"}`}, {"inbox", `{}`}, {"peek", `{}`},
	} {
		s.send(s.bob, "POST /v1/main/"+try[0], `{"agent":"ann","args":`+try[1]+`}`).is(http.StatusConflict, "not_owner")
	}
	s.call(s.bob, "release", `{"id":"1","force":true}`).is(http.StatusForbidden)
	s.call(s.admin, "release", `{"id":"1","force":true}`).is(http.StatusOK)
	s.call(s.auditor, "history", `{}`).is(http.StatusOK, `"user":"ann"`, `"user":"lead"`).lacks("bob")
}

func TestARetryUnderOneIDHappensOnce(t *testing.T) {
	s := newSite(t)
	const create = `{"id":"5f0c7a52-0000-4000-8000-000000000001","agent":"ann","args":{"subject":"Once"}}`
	for _, restart := range []bool{false, false, true} {
		if restart {
			s.Restart()
			s.http.CloseIdleConnections()
		}
		s.send(s.ann, "POST /v1/main/create", create).is(http.StatusOK, "task_001")
	}
	s.send(s.bob, "POST /v1/main/create", create).is(http.StatusBadRequest)
	if head := s.head(); head != 1 {
		t.Errorf("there are %d events", head)
	}
}

func TestRevokingEndsStreamsSessionsAndSignIns(t *testing.T) {
	s := newSite(t)
	cookie, session, spared := s.signIn(s.ann), s.beginSession(s.ann, ""), s.follow(s.bob, "")
	open := map[string]io.Reader{
		"a waiting call": s.post(s.ann, "/mcp", toolCall("TaskClaim", `{"waitSeconds":50}`), session.headers...),
		"events":         s.dial(s.ann, "GET /v1/main/events").response(t, http.StatusOK).Body,
		"a page":         s.dial("", "GET /events", cookie).response(t, http.StatusOK).Body,
		"a session":      s.dial(s.ann, "GET /mcp", session.headers...).response(t, http.StatusOK).Body,
	}
	// A new token of the same name is no heir to what the old one had open.
	s.call(s.admin, "token_revoke", `{"name":"ann"}`).is(http.StatusOK)
	revoked := time.Now()
	again := s.call(s.admin, "token_create", `{"name":"ann"}`).is(http.StatusOK).get("result.token")
	s.call(s.ann, "list", `{}`).is(http.StatusUnauthorized, "revoked")
	for name, stream := range open {
		_, err := io.Copy(io.Discard, stream)
		if took := time.Since(revoked); took > 5*time.Second {
			t.Errorf("the stream of %s ended after %s: %v", name, took, err)
		}
	}
	s.send("", "GET /", "", cookie).is(http.StatusUnauthorized, "Sign in")
	s.send(again, "POST /mcp", toolCall("TaskList", `{}`), session.headers...).is(http.StatusNotFound)
	s.call(again, "create", `{"subject":"After"}`).is(http.StatusOK)
	spared.expect(1, 1)
}

func TestTokensLastAndAreKeptNowhere(t *testing.T) {
	s := newSite(t)
	s.call(s.ann, "create", `{"subject":"One"}`).is(http.StatusOK)
	s.signIn(s.ann)
	s.beginSession(s.ann, "").ok("TaskClaim", `{}`, "task_001")
	s.send("", "POST /signin", "token="+s.ann+"A", asForm).is(http.StatusUnauthorized).lacks(s.ann)
	// These mistake the token for its name.
	s.call(s.admin, "token_revoke", `{"name":"`+s.ann+`"}`).is(http.StatusBadRequest).lacks(random(s.ann))
	s.call(s.admin, "token_create", `{"name":"`+s.ann+`"}`).is(http.StatusBadRequest).lacks(random(s.ann))
	s.call(s.admin, "token_revoke", `{"name":"bob"}`).is(http.StatusOK)

	check := func() {
		t.Helper()
		s.Restart()
		s.http.CloseIdleConnections()
		s.call(s.ann, "whoami", `{}`).is(http.StatusOK, `"role":"agent"`)
		s.call(s.bob, "whoami", `{}`).is(http.StatusUnauthorized)
		s.call(s.admin, "token_list", `{}`).is(http.StatusOK, "aud").lacks("tlk.", access.Secret(s.ann).Hash())
	}
	check()
	// A server that is asked to leave writes a snapshot, from which the next one starts.
	if err := s.Owner.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	check()

	var export bytes.Buffer
	testbed.Must(s.Owner.Export(t.Context(), &export))(t)
	if strings.Contains(export.String(), access.Secret(s.ann).Hash()) {
		t.Error("the export holds a token's hash")
	}
	kept, snapshots := export.String(), 0
	err := filepath.WalkDir(filepath.Dir(s.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // the server may just have removed it
			kept += string(content)
			snapshots += strings.Count(path[len(filepath.Dir(s.Dir)):], "snapshot")
		}
		return err
	})
	if err != nil || snapshots == 0 {
		t.Fatalf("found %d snapshots: %v", snapshots, err)
	}
	for _, token := range []string{s.ann, s.bob, s.admin} {
		if strings.Contains(strings.ToLower(kept), random(token)) || strings.Contains(kept, token) {
			t.Errorf("a file, the log or the export holds %s", token)
		}
	}
	_, err = s.Owner.CreateToken(t.Context(), s.ann, "")
	if !errors.Is(err, commands.Invalid) || strings.Contains(err.Error(), s.ann) {
		t.Errorf("a token as a name gives %v", err)
	}
}

// random gives a token's secret part as it would be in a name.
func random(token string) string { return strings.ToLower(token[strings.LastIndex(token, ".")+1:]) }
