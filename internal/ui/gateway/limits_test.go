package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/ui/gateway"
	"github.com/taskledger/taskledger/internal/ui/mcp"
)

func TestEachLimit(t *testing.T) {
	team := newSite(t).Team
	for name, reach := range map[string]func(*site){
		"sizes": sizes, "requests": openRequests, "streams": openStreams, "idle": idleConnections,
		"sessions": sessions, "sign-ins": signIns,
	} {
		t.Run(name, func(t *testing.T) {
			s := siteOf(t, team)
			s.ann = team.Token(name, "")
			reach(s)
			s.call(s.bob, "list", `{}`).is(http.StatusOK)
		})
	}
}

func sizes(s *site) {
	s.send(s.ann, "POST /v1/main/list", "{}"+strings.Repeat(" ", events.MaxRequest-2)).is(http.StatusOK)
	// The refusal does not wait for the body.
	tooLong := fmt.Sprint("Content-Length: ", events.MaxRequest+1)
	s.dial(s.ann, "POST /v1/main/list", tooLong).response(s.T, http.StatusRequestEntityTooLarge)
	endless := s.dial(s.ann, "POST /v1/main/list", "Transfer-Encoding: chunked")
	_, _ = fmt.Fprintf(endless, "%x\r\n%s", 1<<30, strings.Repeat(" ", events.MaxRequest+1))
	endless.response(s.T, http.StatusRequestEntityTooLarge)

	s.dial(s.ann, "GET /", "X: "+strings.Repeat("x", 2*gateway.MaxHeaders)).
		response(s.T, http.StatusRequestHeaderFieldsTooLarge)
	s.send("", "POST /signin", strings.Repeat("x", gateway.MaxHeaders)+"&token="+s.ann, asForm).
		is(http.StatusUnauthorized)
	session := s.beginSession(s.ann, "")
	s.dial(s.ann, "POST /mcp", append(session.headers, "Content-Length: 1000000000")...).
		response(s.T, http.StatusRequestEntityTooLarge)
}

// fill reaches a limit with open, sees one more request refused, and then makes room for it.
func fill(s *site, limit int, route string, open func() wire) {
	var last wire
	for range limit {
		last = open()
	}
	s.send(s.ann, route, "").is(http.StatusServiceUnavailable, fmt.Sprint(limit), "the limit")
	_ = last.Close()
	testbed.Eventually(s, "there is room again", func() bool {
		response := s.open(s.ann, route, "")
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

func openRequests(s *site) {
	fill(s, gateway.MaxRequests, "POST /v1/main/list", func() wire {
		unfinished := s.dial(s.ann, "POST /v1/main/list", "Content-Length: 2", "Expect: 100-continue")
		unfinished.response(s.T, http.StatusContinue)
		return unfinished
	})
}

func openStreams(s *site) {
	fill(s, gateway.MaxStreams, "GET /v1/main/events", func() wire {
		stream := s.dial(s.ann, "GET /v1/main/events")
		stream.response(s.T, http.StatusOK)
		return stream
	})
}

func idleConnections(s *site) {
	closed := make(chan struct{}, gateway.MaxIdle+1)
	for range cap(closed) {
		conn := s.dial(s.ann, "POST /v1/main/whoami")
		s.read("whoami", conn.response(s.T, http.StatusOK))
		go func() {
			if _, err := conn.in.ReadByte(); err == io.EOF {
				closed <- struct{}{}
			}
		}()
	}
	testbed.Eventually(s, "just one is closed", func() bool { return len(closed) == 1 })
	if stranger := s.dial("", "GET /healthz").response(s.T, http.StatusOK); !stranger.Close {
		s.Error("a stranger may keep a connection")
	}
}

func sessions(s *site) {
	// A first request that begins no session takes no place.
	s.send(s.ann, "POST /mcp", "nonsense", mcpHeaders...).is(http.StatusBadRequest)
	s.send(s.ann, "POST /mcp", toolCall("TaskList", `{}`), mcpHeaders...).lacks("No tasks")
	s.connectSDK(s.ann)
	var last session
	for range mcp.MaxSessions - 1 {
		last = s.beginSession(s.ann, "")
	}
	s.send(s.ann, "POST /mcp", initialize, mcpHeaders...).is(http.StatusServiceUnavailable, "the limit")
	s.beginSession(s.bob, "")
	last.end()
	testbed.Eventually(s, "there is room again", func() bool {
		return s.send(s.ann, "POST /mcp", initialize, mcpHeaders...).status == http.StatusOK
	})
}

func signIns(s *site) {
	oldest, second := s.signIn(s.ann), s.signIn(s.ann)
	for range gateway.MaxSignIns - 1 {
		s.signIn(s.ann)
	}
	s.send("", "GET /", "", oldest).is(http.StatusUnauthorized)
	s.send("", "GET /", "", second).is(http.StatusOK)
}
