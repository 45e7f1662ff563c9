package gateway_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// site is a team's server, and the tokens of two agents, an auditor and an admin.
type site struct {
	*testing.T
	*testbed.Team
	ann, bob, auditor, admin string
	// http follows no redirect.
	http *http.Transport
}

func newSite(t *testing.T, flags ...string) *site {
	t.Parallel()
	return siteOf(t, testbed.Listen(t, testbed.Dir(t), flags...))
}

func siteOf(t *testing.T, team *testbed.Team) *site {
	s := &site{
		T: t, Team: team, http: &http.Transport{},
		ann: team.Token("ann", commands.RoleAgent), bob: team.Token("bob", commands.RoleAgent),
		auditor: team.Token("aud", commands.RoleAuditor), admin: team.Token("lead", commands.RoleAdmin),
	}
	t.Cleanup(s.http.CloseIdleConnections)
	return s
}

// open sends a request such as "GET /healthz". Headers come as "Name: value".
func (s *site) open(token, route, body string, headers ...string) *http.Response {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), testbed.Patience)
	s.Cleanup(cancel)
	method, path, _ := strings.Cut(route, " ")
	request := testbed.Must(http.NewRequestWithContext(ctx, method, s.URL+path, strings.NewReader(body)))(s)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	return testbed.Must(s.http.RoundTrip(request))(s)
}

// reply is a response that has been read.
type reply struct {
	t      *testing.T
	route  string
	status int
	header http.Header
	body   string
}

func (s *site) send(token, route, body string, headers ...string) reply {
	s.Helper()
	return s.read(route, s.open(token, route, body, headers...))
}

func (s *site) read(route string, response *http.Response) reply {
	s.Helper()
	defer func() { _ = response.Body.Close() }()
	return reply{s.T, route, response.StatusCode, response.Header, string(testbed.Must(io.ReadAll(response.Body))(s))}
}

// call uses an operation with no more than its arguments.
func (s *site) call(token, operation, args string) reply {
	s.Helper()
	return s.send(token, "POST /v1/main/"+operation, `{"args":`+args+`}`)
}

// is checks the status, and that the body holds the words.
func (r reply) is(status int, words ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: the status is %d, not %d: %.600s", r.route, r.status, status, r.body)
	}
	for _, word := range words {
		if !strings.Contains(r.body, word) {
			r.t.Fatalf("%s: no %q in %.2000s", r.route, word, r.body)
		}
	}
	return r
}

func (r reply) lacks(words ...string) reply {
	r.t.Helper()
	for _, word := range words {
		if strings.Contains(fmt.Sprint(r.header, r.body), word) {
			r.t.Fatalf("%s: %q is in %v %.2000s", r.route, word, r.header, r.body)
		}
	}
	return r
}

func (r reply) get(path string) string { return gjson.Get(r.body, path).String() }

func (s *site) head() uint64 { return testbed.Must(s.Owner.Head(s.Context()))(s).Seq }

const asForm = "Content-Type: application/x-www-form-urlencoded"

// signIn gives the header with which a browser that has signed in goes on.
func (s *site) signIn(token string) string {
	s.Helper()
	signedIn := s.send("", "POST /signin", "token="+token, asForm).is(http.StatusSeeOther).lacks(token)
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	return "Cookie: " + cookie
}

// wire is a connection on which a test writes HTTP by hand.
type wire struct {
	*net.TCPConn
	in *bufio.Reader
}

func (s *site) dial(token, route string, headers ...string) wire {
	s.Helper()
	conn := testbed.Must(net.Dial("tcp", testbed.Must(url.Parse(s.URL))(s).Host))(s)
	s.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(testbed.Patience))
	lines := append([]string{route + " HTTP/1.1", "Host: ledger", "Authorization: Bearer " + token}, headers...)
	testbed.Must(io.WriteString(conn, strings.Join(lines, "\r\n")+"\r\n\r\n"))(s)
	return wire{conn.(*net.TCPConn), bufio.NewReaderSize(conn, 512)}
}

// post sends a request whose answer may be long in coming.
func (s *site) post(token, path, body string, headers ...string) wire {
	s.Helper()
	headers = append(headers, fmt.Sprint("Content-Length: ", len(body)), "Connection: close")
	conn := s.dial(token, "POST "+path, headers...)
	testbed.Must(io.WriteString(conn, body))(s)
	return conn
}

func (w wire) response(t *testing.T, status int) *http.Response {
	t.Helper()
	response := testbed.Must(http.ReadResponse(w.in, nil))(t)
	if response.StatusCode != status {
		t.Fatalf("the status is %d, not %d", response.StatusCode, status)
	}
	return response
}
