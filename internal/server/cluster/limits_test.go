package cluster_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/testkit/storetest"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

func planOf(tasks int) commands.Plan {
	steps := make([]commands.Step, tasks)
	for i := range steps {
		steps[i].Subject = "Planned"
	}
	return commands.Plan{Tasks: steps}
}

// refusedOnce checks that an error names a limit, and that the client did not keep trying.
func refusedOnce(t *testing.T, code commands.Code, limit string, err error) {
	t.Helper()
	if !errors.Is(err, code) || !strings.Contains(err.Error(), limit) || strings.Contains(err.Error(), "gave up") {
		t.Fatalf("got %v, want %s for %s", err, code, limit)
	}
}

func neverDeposed(t *testing.T, writer *testcluster.Process) {
	t.Helper()
	if output := writer.Output(); strings.Count(output, "role changed") != 1 {
		t.Errorf("the writer did not stay:\n%s", output)
	}
}

// crowdOut has another program's stream take all the room that is left, and returns how to delete it.
func crowdOut(t *testing.T, js jetstream.JetStream) (makeRoom func()) {
	testbed.Must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER"}))(t)
	for size := 128 << 10; size > 0; {
		if _, err := js.Publish(t.Context(), "OTHER", make([]byte, size-1)); err != nil {
			size /= 8
		}
	}
	return func() { check(t, js.DeleteStream(t.Context(), "OTHER")) }
}

func TestAFullSystemAnswersReadsAndTakesWritesOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	crowd := func(s theirs) func() { return crowdOut(s.T, s.jetStream()) }
	for limit, system := range map[string]struct {
		jetStream, more string
		fill            func(theirs) (makeRoom func())
	}{
		"max_bytes": {fill: func(s theirs) func() {
			s.editStream(func(c *jetstream.StreamConfig) { c.MaxBytes = int64(s.stream().State.Bytes) + 1 })
			return func() { s.editStream(func(c *jetstream.StreamConfig) { c.MaxBytes = -1 }) }
		}},
		"quota":          {more: account("max_file: 4MB"), fill: crowd},
		"max_file_store": {jetStream: "max_file_store: 4MB", fill: crowd},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			s := startTheirs(t, system.jetStream, system.more)
			first, ann := s.serve(), s.client()
			const tasks = 12 // an export of several messages
			for range tasks {
				testbed.Must(ann.Create(t.Context(),
					commands.Create{Subject: "Big", Description: strings.Repeat("x", 128<<10)}))(t)
			}
			makeRoom := system.fill(s)
			full := func() {
				t.Helper()
				_, err := ann.Create(t.Context(), commands.Create{Subject: "One more"})
				refusedOnce(t, commands.Unavailable, limit, err)
				var export bytes.Buffer
				testbed.Must(ann.Export(t.Context(), &export))(t)
				if got := bytes.Count(export.Bytes(), []byte(`"Big"`)); got != tasks {
					t.Fatalf("the export has %d tasks", got)
				}
			}
			full()
			first.Kill()
			second, third := s.tryServe(), s.tryServe()
			s.says(second, "Serving")
			s.says(third, "Serving")
			full()
			testbed.Eventually(t, "serve names the limit", func() bool {
				return strings.Contains(second.Output()+third.Output(), limit)
			})
			s.says(s.run("doctor"), "problem  room", limit, "the hash chain is sound")

			makeRoom()
			if task := create(t, ann, "With room"); task.ID != tasks+1 {
				t.Errorf("the next task is %s", task.ID)
			}
			wantEvents(s, tasks+1)
		})
	}
}

func TestACommandThatDoesNotFitTakesNoRoom(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "", account("max_file: 64KB"))
	writer, ann := s.serve(), s.client()
	_, err := ann.Plan(t.Context(), planOf(300))
	refusedOnce(t, commands.Unavailable, "quota", err)
	testbed.Must(ann.Plan(t.Context(), planOf(50)))(t)
	neverDeposed(t, writer)
}

func TestAPlanIsStoredInTheBatchesThatNATSAllows(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "limits {batch {max_msgs: 50}}")
	writer := s.serve()
	for range 3 {
		testbed.Must(s.client().Plan(t.Context(), planOf(300)))(t)
	}
	wantEvents(s, 900)
	neverDeposed(t, writer)
}

func TestMaxMsgSizeRefusesOnlyTheCommandThatIsOverIt(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "")
	writer, ann := s.serve(), s.client()
	s.editStream(func(c *jetstream.StreamConfig) { c.MaxMsgSize = 2000 })
	big := planOf(100)
	big.Tasks[50].Description = strings.Repeat("x", 2000)
	var callers sync.WaitGroup
	errs := make([]error, 40)
	for i := range errs {
		callers.Go(func() { _, errs[i] = ann.Plan(t.Context(), []commands.Plan{planOf(1), big}[i%2]) })
	}
	callers.Wait()
	for i := 0; i < len(errs); i += 2 {
		check(t, errs[i])
		refusedOnce(t, commands.TooLarge, "max_msg_size", errs[i+1])
	}
	wantEvents(s, 20)
	s.says(s.run("doctor"), "max_msg_size")

	s.editStream(func(c *jetstream.StreamConfig) { c.MaxMsgSize = -1 })
	testbed.Must(ann.Plan(t.Context(), big))(t)
	neverDeposed(t, writer)
}

func TestAnAccountThatRequiresMaxBytes(t *testing.T) {
	t.Parallel()
	for name, system := range map[string][2]string{
		"with no quota":      {"", "max_bytes_required: true"},
		"with a small quota": {"", "max_bytes_required: true, max_file: 1MB"},
		"with a stream cap":  {"", "max_bytes_required: true, disk_max_stream_bytes: 1MB"},
		"on a small server":  {"max_file_store: 30MB", "max_bytes_required: true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startTheirs(t, system[0], account(system[1]))
			s.serve()
			s.serve("--ledger", "other")
			create(t, s.client(), "First")
			create(t, open(t, client.Options{Dir: t.TempDir(), NATS: s.Listen, Ledger: "other"}), "First")
			s.says(s.run("doctor"), "ok       room", "max_bytes")
		})
	}
}

func TestALimitOnStreamsIsNamed(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "", account("max_streams: 1"))
	s.says(s.tryServe(), "invalid", "maximum number of streams")
}

// The test appends as an earlier writer would whose append was held up, and which no fence could stop.
func TestAProcessThatCouldNotFenceNeverAnswersFromStaleState(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "")
	s.serve().Kill()
	s.editStream(func(c *jetstream.StreamConfig) { c.MaxBytes = int64(s.stream().State.Bytes) + 1 })
	s.says(s.serve(), "role=full")
	late := testbed.Must(natslog.OpenExternal(t.Context(), s.jetStream(), "main", natslog.Options{}))(t)
	ann, position := s.client(), s.stream().State.LastSeq

	s.editStream(func(c *jetstream.StreamConfig) { c.MaxBytes = -1 })
	err := late.Append(t.Context(), position, storetest.Command(events.Head{}, 1, "late"))
	if errors.Is(err, storage.ErrConflict) {
		return // on a slow machine the fence came first, which is as safe
	}
	check(t, err)
	if head := testbed.Must(ann.Head(t.Context()))(t); head.Seq != 1 {
		t.Errorf("the answer was %v", head)
	}
}

// The writer has last looked at a stream with no limit, so NATS refuses it part of the way through.
func TestALimitThatIsMetMidwayLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	for name, jetStream := range map[string]string{"singly": "limits {batch {max_msgs: 1}}", "in batches": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startTheirs(t, jetStream)
			writer, ann := s.serve(), s.client()
			s.editStream(func(c *jetstream.StreamConfig) { c.MaxBytes = 20 << 10 })
			var callers sync.WaitGroup
			errs := make([]error, 40)
			for i := range errs {
				callers.Go(func() { _, errs[i] = ann.Plan(t.Context(), planOf(3)) })
			}
			callers.Wait()
			stored := uint64(0)
			for _, err := range errs {
				if err == nil {
					stored += 3
				} else {
					refusedOnce(t, commands.Unavailable, "max_bytes", err)
				}
			}
			writer.Kill()
			s.serve()
			wantEvents(s, stored)
		})
	}
}

func TestAWriterStopsShortOfFillingAClustersServers(t *testing.T) {
	t.Parallel()
	routes := []string{testcluster.FreeAddress(), testcluster.FreeAddress(), testcluster.FreeAddress()}
	var s theirs
	var monitors []string
	for _, route := range routes {
		s = startTheirs(t, "max_file_store: 4MB", fmt.Sprintf(`cluster {name: c, listen: %q, routes: ["nats://%s"]}`,
			route, strings.Join(routes, `", "nats://`)))
		monitors = append(monitors, s.Monitor)
	}
	writer, ann, js := s.serve("--nats-monitor", strings.Join(monitors, ",")), s.client(), s.jetStream()
	create(t, ann, "First")
	if replicas := s.stream().Config.Replicas; replicas != 3 {
		t.Fatalf("the stream has %d replicas", replicas)
	}
	testbed.Must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER", Replicas: 3}))(t)
	for range 19 {
		testbed.Must(js.Publish(t.Context(), "OTHER", make([]byte, 200<<10)))(t)
	}
	s.says(writer, "max_file_store")
	_, err := ann.Create(t.Context(), commands.Create{Subject: "One more"})
	refusedOnce(t, commands.Unavailable, "max_file_store", err)
	wantEvents(s, 1)

	check(t, js.DeleteStream(t.Context(), "OTHER"))
	testbed.Eventually(t, "a command is taken", func() bool {
		_, err := ann.Create(t.Context(), commands.Create{Subject: "With room"})
		return err == nil
	})
}

// A lone server checks its own limit and the quota for each message of a batch as it stores
// it. When one fails it sends no answer, and keeps the rest to append after a restart.
func TestAPlanThatOverfillsALoneServerIsRefusedOnceAndForGood(t *testing.T) {
	t.Parallel()
	s := startTheirs(t, "max_file_store: 100KB")
	s.serve()
	ann := s.client()
	create(t, ann, "First")
	_, err := ann.Plan(t.Context(), planOf(300))
	refusedOnce(t, commands.Unavailable, "max_file_store", err)
	s.restart("")
	create(t, ann, "Second")
	wantEvents(s, 2)
}
