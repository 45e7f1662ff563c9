package commands_test

import (
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func assigned(id events.TaskID, owner string) fact {
	return createdWith(id, func(c *events.Created) { c.Owner = owner })
}

func TestAClaimHasOneWinner(t *testing.T) {
	given(t, created(1)).
		when("ann", commands.Claim{ID: "1"}).then(claimed(1, "ann")).
		when("bob", commands.Claim{ID: "1"}).refused(commands.AlreadyClaimed, "ann", "2027-01-02T10:00:00Z").
		when("ann", commands.Claim{ID: "1"}).refused(commands.AlreadyClaimed).
		when("bob", commands.Claim{ID: "1", Force: true}).refused(commands.AlreadyClaimed).
		when("ann", commands.Update{ID: "1", Status: projections.InProgress}).refused(commands.AlreadyClaimed).
		when("bob", commands.Claim{}).refused(commands.NoneReady, "1 in progress")
}

func TestOnlyAReadyTaskIsClaimed(t *testing.T) {
	claim := commands.Claim{ID: "2", Force: true}
	given(t, created(1), created(2), waits(2, 1)).when("ann", claim).refused(commands.Blocked, "task_001")
	given(t, created(1), created(2), child(3, 2)).when("ann", claim).refused(commands.Blocked, "task_003")
	given(t, created(1), child(2, 1), created(3), waits(1, 3)).when("ann", claim).refused(commands.Blocked, "task_003")
	given(
		t,
		createdWith(1, func(c *events.Created) { c.Held = true }),
		child(2, 1),
	).when("ann", claim).
		refused(commands.Blocked, "task_001 --unhold")
	given(
		t,
		created(1),
		created(2),
		claimed(2, "bob"),
		completed(2),
	).when("ann", claim).
		refused(commands.Completed, "redo")
	given(t, created(1), created(2), deleted(2)).when("ann", claim).refused(commands.Deleted)
	given(t, created(1)).when("ann", claim).refused(commands.NotFound, "task_002")
}

func TestNotBeforeCoversDescendants(t *testing.T) {
	given(t, createdWith(1, func(c *events.Created) { c.NotBefore = epoch.Add(time.Hour) }), child(2, 1)).
		when("ann", commands.Claim{}).refused(commands.NoneReady).
		when("ann", commands.Claim{ID: "2"}).refused(commands.Blocked, "11:00:00").
		after(time.Hour).when("ann", commands.Claim{}).then(claimed(2, "ann"))
}

func TestClaimNextTakesOwnTasksThenByPriorityThenByID(t *testing.T) {
	given(
		t,
		created(1),
		created(2),
		createdWith(3, func(c *events.Created) { c.Priority = 0 }),
		assigned(4, "ann"),
		assigned(5, "bob"),
	).
		when("ann", commands.Claim{}).
		then(claimed(4, "ann")).
		when("ann", commands.Claim{}).
		then(claimed(3, "ann")).
		when("ann", commands.Claim{}).
		then(claimed(1, "ann")).
		when("ann", commands.Claim{}).
		then(claimed(2, "ann")).
		when("ann", commands.Claim{}).
		refused(commands.NoneReady, "assigned to others")
}

func TestNoneReadySaysWhy(t *testing.T) {
	held := func(id events.TaskID) fact { return createdWith(id, func(c *events.Created) { c.Held = true }) }
	later := createdWith(1, func(c *events.Created) { c.NotBefore = epoch.Add(time.Hour) })
	var many []fact
	for id := range events.TaskID(60) {
		many = append(many, held(id+1))
	}
	for _, c := range []struct {
		facts     []fact
		why, hint string
	}{
		{[]fact{created(1), deleted(1)}, "it has no open task", "Nothing is left"},
		{
			[]fact{created(1), claimed(1, "bob"), created(2), waits(2, 1)},
			": 1 in progress, 1 blocked by other tasks ", "--wait",
		},
		{
			[]fact{held(1), held(2), created(3), waits(3, 1)}, ": 2 held, 1 blocked by other tasks ",
			"update task_001 --unhold",
		},
		{[]fact{later}, ": 1 not yet due ", "--wait"},
		{[]fact{assigned(1, "bob")}, ": 1 assigned to others ", "list --ready"},
		{[]fact{created(1)}, `: 1 without the label "db" `, "--label"},
		{many, ": 50 held, 10 more ", "--unhold"},
	} {
		given(t, c.facts...).when("ann", commands.Claim{Label: "db"}).refused(commands.NoneReady, c.why, c.hint)
	}
	given(t).
		when("ann", commands.Ask{Text: "Go?"}).
		when("ann", commands.Claim{}).
		refused(commands.NoneReady, "1 waiting for an answer", "answer task_001")
}

func TestClaimNextByLabel(t *testing.T) {
	given(t, created(1), createdWith(2, func(c *events.Created) { c.Labels = []string{"db"} })).
		when("ann", commands.Claim{Label: "db"}).then(claimed(2, "ann")).
		when("ann", commands.Claim{Label: "db"}).refused(commands.NoneReady)
}

func TestAnAssignedTaskNeedsForce(t *testing.T) {
	given(t, assigned(1, "bob")).
		when("ann", commands.Claim{ID: "1"}).refused(commands.AlreadyClaimed, "assigned to bob").
		when("ann", commands.Claim{ID: "1", Force: true}).then(fact{1, &events.Claimed{Owner: "ann", Forced: true}})
}

func TestClaimNextWaitsForAnotherSessionsEdges(t *testing.T) {
	create := commands.Create{Subject: "draft", EdgesFollow: true}
	given(t).
		in("a").when("ann", create).ok().when("ann", create).ok().when("ann", create).ok().
		in("b").when("bob", commands.Claim{}).refused(commands.NoneReady).
		in("a").when("ann", commands.Claim{}).then(claimed(1, "ann")).
		after(20*time.Second).when("ann", commands.Update{ID: "2", AddBlockedBy: []projections.Ref{"1"}}).ok().
		after(20*time.Second).in("b").when("bob", commands.Claim{}).refused(commands.NoneReady).
		// A later burst does not hide the tasks of an earlier one again.
		after(10*time.Second).in("a").when("ann", create).ok().
		in("b").when("bob", commands.Claim{}).then(claimed(3, "bob")).
		when("bob", commands.Claim{ID: "4"}).then(claimed(4, "bob"))
}

func TestAClaimShowsItsBlockersResults(t *testing.T) {
	s := given(
		t,
		created(1),
		created(2),
		child(3, 2),
		waits(2, 1),
		claimed(1, "bob"),
		fact{1, &events.Completed{Result: "use v2"}},
	).
		when("ann", commands.Claim{}).
		then(claimed(3, "ann"))
	reply, _ := commands.Claim{}.Reply(s.outcome())
	if len(reply.BlockerResults) != 1 || reply.BlockerResults[0].Result != "use v2" || reply.Claim != 7 {
		t.Fatalf("got %+v", reply)
	}
}

func TestAnInterruptedTaskDoesNotWaitForItsDeadSessionsEdges(t *testing.T) {
	given(t).in("a").
		when("ann", commands.Create{Subject: "draft", EdgesFollow: true}).ok().
		when("ann", commands.Claim{Terms: commands.Terms{Resumable: true}}).ok().
		when("ann", commands.Release{ID: "1", Reason: events.ReasonDisconnected}).ok().
		in("b").when("ann", commands.Claim{}).then(claimed(1, "ann"))
}
