package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
	"github.com/taskledger/taskledger/replay"
)

// hubAndLeaf are two servers, of which the leaf has the JetStream domain "leaf".
type hubAndLeaf struct {
	hub, leaf theirs
	link      string
}

// startApart starts a leaf node whose hub does not let it in yet.
func startApart(t *testing.T, hubDomain string) (s hubAndLeaf, join func()) {
	t.Parallel()
	s.link = testcluster.FreeAddress()
	s.hub = startTheirs(t, hubDomain)
	s.leaf = startTheirs(t, "domain: leaf",
		fmt.Sprintf(`leafnodes {reconnect: 1, remotes: [{url: "nats://%s"}]}`, s.link))
	return s, func() {
		s.hub.restart(hubDomain, fmt.Sprintf("leafnodes {listen: %q}", s.link))
		s.leaf.says(s.leaf.server, "JetStream using domains")
	}
}

func wantEvents(s theirs, n uint64) {
	s.Helper()
	verified := testbed.Must(s.client().Verify(s.Context(), replay.Verify{}))(s)
	if verified.Events != n || verified.Strangers != 0 {
		s.Fatalf("got %+v, want %d events", verified, n)
	}
}

func TestALeafNodeServesTheHubsLedgerOrNone(t *testing.T) {
	s, join := startApart(t, "domain: hub")
	join()
	first := s.hub.serve()
	create(t, s.leaf.client(), "First")

	for _, args := range [][]string{nil, {"--domain", "leaf"}} {
		s.leaf.says(s.leaf.tryServe(args...), "invalid", "another stream", "--domain")
	}
	if made := testbed.Must(s.leaf.jetStream().AccountInfo(t.Context()))(t).Streams; made != 0 {
		t.Fatalf("%d streams were made on the leaf node", made)
	}
	s.leaf.says(s.leaf.tryServe("--domain", "hbu", "--timeout", "100ms"), "domain hbu")
	// The leaf node's own settings say nothing of the hub's.
	s.leaf.says(s.leaf.tryServe("--domain", "hub"), "cannot confirm")

	s.leaf.serve("--domain", "hub", "--nats-monitor", s.hub.Monitor)
	first.Kill()
	if task := create(t, s.hub.client(), "Second"); task.ID != 2 {
		t.Errorf("the second task is %s", task.ID)
	}
	wantEvents(s.hub, 2)
	s.leaf.says(s.leaf.run("doctor", "--domain", "hub"), "has 1 replica", "the hash chain is sound")
}

func TestALoneLeafNodeKeepsOneReplicaOfALedgerOfItsOwn(t *testing.T) {
	s, join := startApart(t, "")
	join()
	s.hub.serve("--ledger", "other")
	s.leaf.serve().Kill()
	s.leaf.serve()
	create(t, s.hub.client(), "First")
	wantEvents(s.leaf, 1)

	// Services read the usual subjects.
	stream := testbed.Must(s.leaf.jetStream().Stream(t.Context(), "TASKLEDGER_main"))(t)
	consumer := testbed.Must(stream.CreateConsumer(t.Context(),
		jetstream.ConsumerConfig{FilterSubject: "taskledger.main.log.*.task.created"}))(t)
	testbed.Must(consumer.Next())(t)
	s.hub.says(s.hub.tryServe(), "another stream")
}

func TestALedgerMadeOnALeafNodeThatWasCutOffGivesWay(t *testing.T) {
	s, join := startApart(t, "")
	s.hub.serve()
	create(t, s.hub.client(), "At the hub")
	younger := s.leaf.serve()
	create(t, s.leaf.client(), "At the leaf")
	before := s.leaf.stream().State.LastSeq

	join()
	s.leaf.says(younger, "an older ledger")
	s.leaf.says(s.leaf.tryServe(), "an older ledger")
	create(t, s.hub.client(), "At the hub again")
	wantEvents(s.hub, 2)
	leafs := testbed.Must(s.leaf.jetStream().Stream(t.Context(), "TASKLEDGER_main"))(t)
	for position := before; position <= leafs.CachedInfo().State.LastSeq; position++ {
		if m := testbed.Must(leafs.GetMsg(t.Context(), position))(t); strings.Contains(string(m.Data), "At the hub") {
			t.Errorf("the leaf node's stream has %s", m.Data)
		}
	}
}

// 0.1.0 made such streams.
func TestNothingIsWrittenWhileTwoStreamsTakeTheSameSubjects(t *testing.T) {
	s, join := startApart(t, "")
	testbed.Must(natslog.OpenExternal(t.Context(), s.hub.jetStream(), "main", natslog.Options{Replicas: 1}))(t)
	testbed.Must(natslog.OpenExternal(t.Context(), s.leaf.jetStream(), "main", natslog.Options{Replicas: 1}))(t)
	join()
	s.leaf.says(s.leaf.tryServe(), "invalid", "another stream")
	if n := s.hub.stream().State.Msgs; n != 0 {
		t.Errorf("the hub's stream has %d messages", n)
	}
}
