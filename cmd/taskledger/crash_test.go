package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

var kills = flag.Int("kills", 8, "how often TestSIGKILL kills the server")

// TestSIGKILLLosesAndDoublesNothing kills the server again and again under
// writers and a watcher, and compares the log with what was acknowledged.
func TestSIGKILLLosesAndDoublesNothing(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		auditor := ledger.Client("auditor")
		writing, stop := context.WithCancel(t.Context())
		var mu sync.Mutex
		acknowledged := map[string]bool{}
		progress := make(chan struct{}, 1)
		ack := func(facts ...string) {
			mu.Lock()
			defer mu.Unlock()
			for _, fact := range facts {
				if acknowledged[fact] {
					t.Errorf("acknowledged twice: %s", fact)
				}
				acknowledged[fact] = true
			}
			select {
			case progress <- struct{}{}:
			default:
			}
		}
		var writers sync.WaitGroup
		for n := range 16 {
			c := ledger.Client(fmt.Sprint("agent", n))
			writers.Go(func() {
				for writing.Err() == nil {
					if err := oneRound(t.Context(), c, ack); err != nil {
						t.Error(err)
						stop()
					}
				}
			})
		}
		watched := make(chan events.Head, 1<<20)
		go func() {
			for record, err := range auditor.Watch(t.Context(), client.Watch{From: 1}) {
				if err == nil {
					watched <- record.Head()
				}
			}
		}()

		random := rand.New(rand.NewPCG(1, 2))
		for killed := 0; killed < *kills && writing.Err() == nil; {
			for range 1 + random.IntN(60) {
				select {
				case <-progress:
				case <-writing.Done():
				}
			}
			if ledger.Crash() {
				killed++
			}
		}
		stop()
		writers.Wait()

		stored := 0
		for record, err := range auditor.History(t.Context(), replay.History{}) {
			if err != nil {
				t.Fatal(err)
			}
			fact := factOf(record.Type, record.Task, record.Actor)
			stored++
			if !acknowledged[fact] {
				t.Fatalf("event %d was stored twice or never acknowledged: %s", record.Seq, fact)
			}
			delete(acknowledged, fact)
			if seen := <-watched; seen != record.Head() {
				t.Fatalf("the watcher saw %s in place of %s", seen, record.Head())
			}
		}
		if len(acknowledged) > 0 {
			t.Fatalf("acknowledged and lost: %v", acknowledged)
		}
		testbed.Must(auditor.Verify(t.Context(), replay.Verify{}))(t)
		t.Logf("%d kills, %d events, none lost or doubled", *kills, stored)
	})
}

func factOf(eventType events.Type, task events.TaskID, actor string) string {
	return fmt.Sprint(eventType, " ", task, " ", actor)
}

// oneRound plans two tasks in a command of three events, and works through two.
func oneRound(ctx context.Context, c *client.Client, ack func(...string)) error {
	me := c.Options().Agent
	planned, err := c.Plan(ctx, commands.Plan{Tasks: []commands.Step{
		{Key: "a", Create: commands.Create{Subject: "first"}},
		{Create: commands.Create{Subject: "second", BlockedBy: []projections.Ref{"a"}}},
	}})
	if err != nil {
		return err
	}
	first, second := planned.Tasks[0].ID, planned.Tasks[1].ID
	ack(factOf(events.TaskCreated, first, me), factOf(events.TaskCreated, second, me),
		factOf(events.DependencyAdded, second, me))
	for range 2 {
		task, err := c.ClaimWait(ctx, commands.Claim{}, testbed.Patience)
		if err != nil {
			return err
		}
		ack(factOf(events.TaskClaimed, task.ID, me))
		if _, err := c.Note(ctx, commands.Note{ID: task.Ref(), Text: "working"}); err != nil {
			return err
		}
		ack(factOf(events.TaskNoted, task.ID, me))
		if _, err := c.Complete(ctx, commands.Complete{ID: task.Ref()}); err != nil {
			return err
		}
		ack(factOf(events.TaskCompleted, task.ID, me))
	}
	return nil
}
