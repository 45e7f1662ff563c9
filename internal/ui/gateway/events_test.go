package gateway_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/ui/gateway"
)

// subscriber reads server-sent events.
type subscriber struct {
	t  *testing.T
	in *bufio.Reader
}

func (s *site) follow(token, query string, headers ...string) subscriber {
	s.Helper()
	response := s.open(token, "GET /v1/main/events?"+query, "", headers...)
	if response.Header.Get("Content-Type") != "text/event-stream" {
		s.read(query, response).is(http.StatusOK, "a stream")
	}
	return subscriber{s.T, bufio.NewReader(response.Body)}
}

// expect reads the events from first to last, and gives their data, a line for each.
func (r subscriber) expect(first, last int) string {
	r.t.Helper()
	var all strings.Builder
	for id := ""; first <= last; {
		line := testbed.Must(r.in.ReadString('\n'))(r.t)
		switch field, value, _ := strings.Cut(line, ": "); field {
		case "id":
			id = strings.TrimSpace(value)
		case "data":
			if id != strconv.Itoa(first) {
				r.t.Fatalf("got event %s in place of %d", id, first)
			}
			all.WriteString(value)
			first++
		}
	}
	return all.String()
}

func TestEventsAreFilteredAndResumed(t *testing.T) {
	s := newSite(t)
	create := func(list string) {
		s.send(s.ann, "POST /v1/main/create", `{"list":"`+list+`","args":{"subject":"é <b>"}}`).is(http.StatusOK)
	}
	create("default")
	create("other")
	all, fresh := s.follow(s.auditor, "from=1"), s.follow(s.auditor, "")
	claims, other := s.follow(s.auditor, "from=1&type=task.claimed"), s.follow(s.auditor, "from=1&list=other")
	resumed := s.follow(s.auditor, "from=1", "Last-Event-ID: 1")
	create("other")
	s.call(s.ann, "claim", `{}`).is(http.StatusOK)
	fresh.expect(3, 4)
	claims.expect(4, 4)
	other.expect(2, 3)
	resumed.expect(2, 4)
	var export bytes.Buffer
	testbed.Must(s.Owner.Export(t.Context(), &export))(t)
	if got := all.expect(1, 4); !strings.Contains(export.String(), got) {
		t.Errorf("the stream has\n%sand the export\n%s", got, &export)
	}
	refusals := map[string]int{"from=x": 400, "from=-1": 400, "type=x": 400, "list=a.b": 400, "from=6": 409}
	for query, status := range refusals {
		s.send(s.auditor, "GET /v1/main/events?"+query, "").is(status, `"hint"`)
	}

	// A probe must not be left hanging on its connection.
	probe := s.dial(s.auditor, "HEAD /v1/main/events", "Connection: close")
	testbed.Must(io.ReadAll(probe))(t)
}

func TestASubscriberThatStopsReadingSlowsNobodyAndMissesNothing(t *testing.T) {
	s := newSite(t)
	stalled := s.dial(s.bob, "GET /v1/main/events?from=1")
	body, keen := stalled.response(t, http.StatusOK).Body, s.follow(s.bob, "from=1")
	// This is more than the kernel's buffers and the server's together.
	const count = 3 * gateway.RecentBytes / events.MaxText
	create := fmt.Sprintf(`{"subject":"Long","description":%q}`, strings.Repeat("word ", events.MaxText/5))
	for seq := 1; seq <= count; seq++ {
		s.call(s.ann, "create", create).is(http.StatusOK)
		keen.expect(seq, seq)
	}
	for _, late := range []subscriber{{t, bufio.NewReader(body)}, s.follow(s.bob, "", "Last-Event-ID: 0")} {
		last := int(s.head())
		late.expect(1, last)
		s.call(s.ann, "create", `{"subject":"Live"}`).is(http.StatusOK)
		late.expect(last+1, last+1)
	}
}
