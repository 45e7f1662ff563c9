package client_test

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

func planOf(n int, description string) (plan commands.Plan) {
	for i := range n {
		create := commands.Create{Subject: strconv.Itoa(i), Description: description}
		plan.Tasks = append(plan.Tasks, commands.Step{Create: create})
	}
	return plan
}

func TestLongAnswersComeWhole(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		ctx, c := t.Context(), ledger.Client("ann")
		for range 3 {
			testbed.Must(c.Plan(ctx, planOf(900, "")))(t)
		}
		for limit, want := range map[int]int{0: 2700, 7: 7, 1000: 1000, 1500: 1500, 9999: 2700} {
			page := testbed.Must(c.List(ctx, replay.List{Limit: limit}))(t)
			if len(page.Tasks) != want || page.Total != 2700 || page.Tasks[want-1].ID != events.TaskID(want) {
				t.Fatalf("a limit of %d gave %d of %d", limit, len(page.Tasks), page.Total)
			}
		}

		// Each note swells sixfold in JSON, and the task far beyond one message.
		note := strings.Repeat("\x01", events.MaxText)
		for range 4 {
			testbed.Must(c.Note(ctx, commands.Note{ID: "1", Text: note}))(t)
		}
		task := testbed.Must(c.Get(ctx, replay.Get{ID: "1"}))(t)
		if len(task.Notes) != 4 || task.Notes[3].Text != note {
			t.Fatalf("got %d notes", len(task.Notes))
		}
		var seq uint64
		for record, err := range c.History(ctx, replay.History{}) {
			seq++
			if err != nil || record.Seq != seq {
				t.Fatalf("at %d: got %d, %v", seq, record.Seq, err)
			}
		}
		if seq != 2704 {
			t.Fatalf("the history has %d events", seq)
		}
	})
}

func TestARequestPastTheLimitIsRefused(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c := ledger.Client("ann")
		_, err := c.Plan(t.Context(), planOf(9, strings.Repeat("x", events.MaxText)))
		if !errors.Is(err, commands.TooLarge) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestWaitingClaimsEachGetOneTask(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		const agents = 20
		lead, claimed := ledger.Client("lead"), make(chan events.TaskID)
		for range agents {
			c := ledger.Client("worker")
			go func() {
				task, _ := c.ClaimWait(t.Context(), commands.Claim{}, testbed.Patience)
				claimed <- task.ID
			}()
		}
		for n := range agents {
			created := testbed.Must(lead.Create(t.Context(), commands.Create{Subject: "work"}))(t)
			if got := <-claimed; got != created.ID {
				t.Fatalf("claimed %q, want %s", got, created.ID)
			}
			if n == agents/2 {
				ledger.Crash()
			}
		}
	})
}

func TestAWaiterThatHasGoneIsHandedNothing(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		lead, gone := ledger.Client("lead"), ledger.Client("gone")
		testbed.Must(lead.Create(t.Context(), commands.Create{Subject: "held", Held: true}))(t)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := gone.ClaimWait(ctx, commands.Claim{}, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		// Its request has been dealt with once a later one of its connection has.
		testbed.Must(gone.Note(t.Context(), commands.Note{ID: "1", Text: "leaving"}))(t)
		free := testbed.Must(lead.Create(t.Context(), commands.Create{Subject: "free"}))(t)
		if task := testbed.Must(lead.Claim(t.Context(), commands.Claim{}))(t); task.ID != free.ID {
			t.Fatalf("claimed %s", task.ID)
		}
	})
}

func TestAClaimByIDWaitsForItsBlocker(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		ctx, c := t.Context(), ledger.Client("ann")
		testbed.Must(c.Create(ctx, commands.Create{Subject: "second"}))(t)
		testbed.Must(c.Create(ctx, commands.Create{Subject: "first", Blocks: []projections.Ref{"1"}}))(t)
		if _, err := c.ClaimWait(ctx, commands.Claim{ID: "1"}, time.Millisecond); !errors.Is(err, commands.Blocked) {
			t.Fatalf("got %v", err)
		}
		go func() { _, _ = c.Complete(ctx, commands.Complete{ID: "2"}) }()
		testbed.Must(c.ClaimWait(ctx, commands.Claim{ID: "1"}, testbed.Patience))(t)
	})
}

func TestAWatcherThatLagsMissesNothing(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		ctx := t.Context()
		c := ledger.Client("ann")
		other := testbed.Must(c.InList("other"))(t)
		// It begins before there is a ledger, and is not read while events flood in.
		next, stop := iter.Pull2(ledger.Client("watcher").Watch(ctx, client.Watch{From: 1}))
		defer stop()
		go func() { _, _ = c.Create(ctx, commands.Create{Subject: "first"}) }()
		for want := events.TaskID(1); want <= 2701; want++ {
			if record, err, _ := next(); err != nil || record.Task != want || record.List != "default" {
				t.Fatalf("got %s of %s, %v; want %s", record.Task, record.List, err, want)
			}
			for i := 0; want == 1 && i < 3; i++ {
				testbed.Must(c.Plan(ctx, planOf(900, "")))(t)
				testbed.Must(other.Create(ctx, commands.Create{Subject: "elsewhere"}))(t)
			}
		}
	})
}

func TestAWatchFromAnotherHistoryIsStale(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c := ledger.Client("ann")
		testbed.Must(c.Plan(t.Context(), planOf(2, "")))(t)
		for _, watch := range []client.Watch{{From: 4}, {From: 2, Prev: strings.Repeat("0", 64)}} {
			for _, err := range c.Watch(t.Context(), watch) {
				if !errors.Is(err, commands.Stale) {
					t.Fatalf("%+v gave %v", watch, err)
				}
			}
		}
	})
}

func TestACompletionCanBeRepeatedUnderItsUUID(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c := ledger.Client("ann")
		testbed.Must(c.Create(t.Context(), commands.Create{Subject: "once"}))(t)
		testbed.Must(c.Claim(t.Context(), commands.Claim{}))(t)
		ctx := client.WithRequestID(t.Context(), "5f0c7a52-0000-4000-8000-000000000001")
		for range 2 {
			if done := testbed.Must(c.Complete(ctx, commands.Complete{ID: "1"}))(t); done.Version != 3 {
				t.Fatalf("the task is at version %d", done.Version)
			}
		}
	})
}

func TestRecentListsAreThoseThatChangedLast(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		c := ledger.Client("ann")
		for _, name := range []string{"a", "b", "c", "a"} {
			testbed.Must(testbed.Must(c.InList(name))(t).Create(t.Context(), commands.Create{Subject: "x"}))(t)
		}
		got := testbed.Must(client.Query(t.Context(), c, replay.Lists{Recent: 2}))(t)
		if got.More != 1 || len(got.Lists) != 2 || got.Lists[0].Name != "a" || got.Lists[1].Name != "c" {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestTheEnvironmentChoosesTheLedgerUnlessTheProgramDoes(t *testing.T) {
	t.Setenv("TASKLEDGER_NATS", "nats://127.0.0.1:1")
	t.Setenv("TASKLEDGER_LIST", "backend")
	got := testbed.Must(client.Open(client.Options{WorkDir: t.TempDir()}))(t).Options()
	if got.NATS != "nats://127.0.0.1:1" || got.List != "backend" {
		t.Errorf("with no options, got %+v", got)
	}
	got = testbed.Must(client.Open(client.Options{Dir: t.TempDir(), List: "own"}))(t).Options()
	if got.NATS != "" || got.List != "own" {
		t.Errorf("with a folder and a list, got %+v", got)
	}
}
