package cluster_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
	"github.com/taskledger/taskledger/replay"
)

func TestLeasesAndSchedulesSurviveAFailover(t *testing.T) {
	s := start(t, 1)
	first, ctx, ann := s.serve(t), t.Context(), s.client(t, "ann")
	create(t, ann, "Keep me")
	claimed := testbed.Must(ann.Claim(ctx, commands.Claim{Terms: commands.Terms{Lease: events.Duration(time.Hour)}}))(t)
	testbed.Must(ann.Schedule(ctx, commands.Schedule{Cron: "@every 1s", Prompt: "Tick", Once: true}))(t)
	first.Kill()
	second := s.serve(t)
	task := testbed.Must(ann.Heartbeat(ctx, commands.Heartbeat{ID: "1"}))(t)
	if task.Claim != claimed.Claim || task.LeaseExpires == 0 {
		t.Errorf("%+v", task)
	}

	// A writer that is asked to leave hands over.
	s.serve(t)
	check(t, second.Signal(os.Interrupt))
	check(t, second.AwaitOutput(ctx, "leaving"))
	testbed.Must(ann.Complete(ctx, commands.Complete{ID: "1"}))(t)
	if page := testbed.Must(ann.List(ctx, replay.List{}))(t); page.Total != 2 {
		t.Errorf("the schedule made %d tasks", page.Total-1)
	}
}

// The test takes the lease, as a successor would, at a moment when the writer
// has every reason to think that it still has it.
func TestADeposedWriterDoesNotAnswer(t *testing.T) {
	s := start(t, 1)
	s.serve(t)
	create(t, s.client(t, "ann"), "First")
	ctx, conn := t.Context(), s.dial(t, "ann")
	leases := natslog.NewLeaderLeaseStore(s.jetStream(t), "main", natslog.Options{})
	for _, operation := range []string{"get", "release"} {
		testbed.Must(s.client(t, "ann").Head(ctx))(t)
		var taken natslog.LeaderLease
		testbed.Eventually(t, "the lease is taken", func() bool {
			taken = testbed.Must(leases.Read(ctx))(t)
			taken.Holder = "a successor"
			return leases.Write(ctx, &taken) == nil
		})
		reply, err := conn.Request(natsbus.Subject("main", operation), []byte(`{"agent":"ann","args":{"id":1}}`),
			nats.DefaultTimeout)
		// On a slow machine it may have taken the lease back by now.
		if err == nil && !bytes.Contains(reply.Data, []byte(`"unavailable"`)) &&
			testbed.Must(leases.Read(ctx))(t).Revision == taken.Revision {
			t.Errorf("%s: %s", operation, reply.Data)
		}
	}
}

func TestALateAttemptIsNotCarriedOut(t *testing.T) {
	s := start(t, 1)
	writer, conn := s.serve(t), s.dial(t, "ann")
	claim := func(attempt int, want string) {
		t.Helper()
		request := fmt.Appendf(nil, `{"id":"0198c0de-0000-7000-8000-000000000001","agent":"ann","attempt":%d}`, attempt)
		testbed.Eventually(t, "the reply has "+want, func() bool {
			reply, err := conn.Request(natsbus.Subject("main", "claim"), request, nats.DefaultTimeout)
			if err == nil && bytes.Contains(reply.Data, []byte(`"result"`)) {
				t.Fatalf("%s", reply.Data)
			}
			return err == nil && bytes.Contains(reply.Data, []byte(want))
		})
	}
	claim(1, "none_ready")
	create(t, s.client(t, "ann"), "Not for a caller that has left")
	claim(0, "a later attempt")

	// Nor by any later writer.
	for range 2 {
		writer.Kill()
		writer = s.serve(t)
		claim(0, "a later attempt")
	}
}

func TestALostStreamIsDamageAndIsNotMadeAnew(t *testing.T) {
	s := start(t, 1)
	writer, ctx, ann, js := s.serve(t), t.Context(), s.client(t, "ann"), s.jetStream(t)
	create(t, ann, "First")
	testbed.Must(ann.Head(ctx))(t) // its renewal records the head
	writer.Kill()
	check(t, js.DeleteStream(ctx, natslog.StreamName("main")))
	address := testcluster.FreeAddress()
	s.serve(t, "--metrics", address)
	_, err := ann.Create(ctx, commands.Create{Subject: "Would be task_001 again"})
	refused(t, commands.Damaged, err)
	if _, err := js.Stream(ctx, natslog.StreamName("main")); err == nil {
		t.Error("the stream was made anew")
	}
	if status, body := get(t, address+"/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("%d %s", status, body)
	}
}

func TestHealthAndMetrics(t *testing.T) {
	s, address := start(t, 1), testcluster.FreeAddress()
	writer := s.serve(t, "--metrics", address)
	ctx, ann := t.Context(), s.client(t, "ann")
	for range 3 {
		create(t, ann, "Work")
	}
	testbed.Must(ann.Claim(ctx, commands.Claim{}))(t)
	testbed.Must(ann.Claim(ctx, commands.Claim{Terms: commands.Terms{Lease: events.Duration(events.MinLease)}}))(t)
	var body string
	testbed.Eventually(t, "the lease has run out", func() bool {
		_, body = get(t, address+"/metrics")
		return strings.Contains(body, `taskledger_lease_expiries_total{ledger="main"} 1`) &&
			strings.Contains(body, `taskledger_role{role="writer"} 1`)
	})
	for _, want := range []string{
		`taskledger_ready_tasks{ledger="main",list="default"} 2`,
		`taskledger_running_tasks{ledger="main",list="default"} 1`,
		`taskledger_requests_total{operation="create",code="ok"} `,
		`taskledger_request_duration_seconds_count{operation="claim"} `,
	} {
		if !strings.Contains(body, want) {
			t.Errorf("no %s in\n%s", want, body)
		}
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	testbed.Must(parser.TextToMetricFamilies(strings.NewReader(body)))(t)
	testbed.Eventually(t, "it is healthy", func() bool {
		status, body := get(t, address+"/healthz")
		return status == http.StatusOK && body == `{"ok":true,"role":"writer"}`+"\n"
	})
	s.Servers[0].Kill()
	testbed.Eventually(t, "it is unhealthy without NATS", func() bool {
		status, _ := get(t, address+"/healthz")
		return status == http.StatusServiceUnavailable
	})
	check(t, s.Revive(ctx))
	create(t, ann, "After NATS has come back")
	if log := writer.Output(); strings.Contains(log, "outbound buffer") || strings.Contains(log, "<nil>") {
		t.Errorf("the log misleads:\n%s", log)
	}
}

func get(t *testing.T, address string) (status int, body string) {
	t.Helper()
	response := testbed.Must(http.Get("http://" + address))(t)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(testbed.Must(io.ReadAll(response.Body))(t))
}

func TestFiftyLedgersOnOneCluster(t *testing.T) {
	s := start(t, 3)
	ctx, stop := context.WithCancel(t.Context())
	var serving, working sync.WaitGroup
	defer serving.Wait()
	defer stop()
	for i := range 50 {
		options := s.Options("ann")
		options.Ledger = fmt.Sprint("team-", i)
		serving.Go(func() {
			if err := cluster.Serve(ctx, cluster.Options{
				Remote: s.remote("writer"), Ledger: options.Ledger, Patience: testbed.Patience, AssumeSync: true,
				Changed: func(cluster.Role) {}, Log: slog.New(slog.DiscardHandler),
			}); err != nil {
				t.Error(err)
			}
		})
		c := open(t, options)
		working.Go(func() {
			_, err := c.Create(ctx, commands.Create{Subject: options.Ledger})
			claimed, claimErr := c.Claim(ctx, commands.Claim{})
			if err != nil || claimErr != nil || claimed.Subject != options.Ledger || claimed.Claim != 2 {
				t.Errorf("%s: %+v, %v, %v", options.Ledger, claimed, err, claimErr)
			}
		})
	}
	working.Wait()
}
