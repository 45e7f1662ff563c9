package replay_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

func TestWhyTellsTheWholeStory(t *testing.T) {
	l := newLedger(t).do("lead", create("Build the API")).after(5 * time.Minute)
	l.env.Origin = &events.Origin{Host: "build-1", Worktree: "/src/api", Branch: "api", Commit: "1a2b3c4d5e"}
	l.do(
		"ann",
		commands.Claim{ID: "1", Terms: commands.Terms{Lease: events.Duration(time.Minute)}},
		commands.Note{ID: "1", Text: "Routes done.\nAuth next."},
	)
	l.after(12*time.Minute).
		expire(1).
		after(time.Minute).
		do("ann", commands.Complete{ID: "1", Result: "See api.go", Authority: commands.Authority{Claim: 2}})
	l.do("lead", commands.Update{ID: "1", Edit: commands.Edit{Priority: new(0), AddLabels: []string{"urgent"}}})
	l.after(15*time.Hour).do("bob", commands.Claim{ID: "1"},
		emit{
			task: 1,
			data: &events.Started{Run: 1, Command: []string{"make", "api"}, OutputFile: "/out/run_001.log", Attempt: 7,
				Origin: &events.Origin{Worktree: "/src/task_001", Branch: "work/task_001"}},
		},
		emit{task: 1, data: &events.Ended{Run: 1, Status: events.Exited, ExitCode: new(2)}})

	story := ask(l.after(3*time.Hour), replay.Why{ID: "1", Zone: replay.Zone{Name: "CET", Offset: 3600}})
	const want = "task_001 “Build the API” is in progress under bob, and had its last event 3 hours ago.\n" + `
lead created it at 2027-01-02 11:00:00 CET.
At 11:18:00, lead set its priority to 0 and labelled it urgent (event 6).

Attempt 1: ann claimed it at 11:05:00, and held it for 12 minutes, until the lease expired (event 4).
  The last sign of life was at 11:16:00.
  It worked in /src/api on build-1, on the branch api (begun at 1a2b3c4).
  The last note, by ann: “Routes done. Auth next.”
  At 11:18:00, too late, ann offered a result, which was kept as a note: “See api.go”

Attempt 2: bob claimed it at 2027-01-03 02:18:00 CET, and has held it for 3 hours.
  It worked in /src/task_001, on the branch work/task_001.
  run_001 (` + "`make api`" + `) exited with code 2. Its output is in /out/run_001.log

If bob is no longer working on task_001, take it back:
  taskledger release task_001 --force`
	if story.Summary != want {
		t.Errorf("got:\n%s\n\nwant:\n%s", story.Summary, want)
	}
	first, second := story.Attempts[0], story.Attempts[1]
	if first.Outcome != "expired" || first.Claim != 2 || second.Outcome != "in_progress" ||
		second.Origin.Branch != "work/task_001" || second.Runs[0].OutputFile != "/out/run_001.log" ||
		len(story.Events) != 9 {
		t.Errorf("got the attempts %+v and %d events", story.Attempts, len(story.Events))
	}
}

func TestWhySaysWhereATaskStandsAndWhatToDo(t *testing.T) {
	hold := commands.Update{ID: "1", Edit: commands.Edit{Held: new(true)}}
	part := commands.Create{Subject: "Part", Parent: "1"}
	for name, c := range map[string]struct {
		then          []commands.Command
		id            projections.Ref
		says, command string
	}{
		"ready": {nil, "1", "is ready, and nobody has it", "claim task_001"},
		"assigned": {
			[]commands.Command{commands.Update{ID: "1", Owner: new("bob")}}, "1", "assigned to bob",
			"release task_001 --force",
		},
		"held": {[]commands.Command{hold}, "1", "ann put it on hold (event 2)", "update task_001 --unhold"},
		"held above": {
			[]commands.Command{part, hold}, "2", "is part of task_001, which is on hold", "update task_001 --unhold",
		},
		"deferred": {[]commands.Command{
			commands.Update{ID: "1", Edit: commands.Edit{NotBefore: &commands.When{After: events.Duration(time.Hour)}}},
		},
			"1", "is not to start before 2027-01-02 11:00:00 UTC", "update task_001 --not-before ''"},
		"blocked": {
			[]commands.Command{create("Second", "1")}, "2", "It waits for task_001 “First”, which is ready",
			"claim task_001",
		},
		"parent": {[]commands.Command{part}, "1", "It waits for its subtask task_002", "claim task_002"},
		"blocked above": {[]commands.Command{part, commands.Create{Subject: "Gate", Blocks: []projections.Ref{"1"}}},
			"2", "Through its parent task_001, it waits for task_003", "claim task_003"},
		"question": {[]commands.Command{commands.Ask{Text: "Which port?", Blocks: []projections.Ref{"1"}}},
			"1", "“Which port?”, which is a question", "answer task_002 TEXT"},
		"interrupted": {[]commands.Command{
			commands.Claim{ID: "1", Terms: commands.Terms{Resumable: true}},
			commands.Release{ID: "1", Reason: events.ReasonDisconnected},
		},
			"1", "was interrupted, and is kept for ann", "claim task_001"},
		"exhausted": {[]commands.Command{
			commands.Claim{ID: "1", Terms: commands.Terms{MaxAttempts: 1}},
			commands.Release{ID: "1", Reason: events.ReasonFailed},
		},
			"1", "is on hold after 1 failed attempt", "update task_001 --unhold"},
		"completed": {
			[]commands.Command{commands.Complete{ID: "1", Result: "Done"}}, "1", "completed it in the same step",
			"redo task_001",
		},
		"deleted": {
			[]commands.Command{commands.Delete{ID: "1"}}, "1", "ann deleted it (event 2)", "redo task_001",
		},
		"redone": {
			[]commands.Command{commands.Delete{ID: "1"}, commands.Redo{ID: "1"}}, "1",
			"It was made again as task_002, which is ready", "why task_002",
		},
		"freed": {
			[]commands.Command{create("Second", "1"), commands.Delete{ID: "1"}}, "2",
			"ann deleted task_001 (event 4), so it no longer waits for that", "claim task_002",
		},
		"arriving": {
			[]commands.Command{emit{data: &events.Marked{Arriving: []events.TaskID{1}}}}, "1",
			"an import that has not finished", "import PATH",
		},
		"imported as done": {
			[]commands.Command{emit{1, &events.Completed{Result: "Shipped"}, morning - 1e6}}, "1",
			"The result: “Shipped”", "redo task_001",
		},
	} {
		t.Run(name, func(t *testing.T) {
			story := ask(newLedger(t).do("ann", create("First")).do("ann", c.then...), replay.Why{ID: c.id})
			wantWords(t, story.Summary, c.says, story.Next.Command)
			if story.Next.Command != "taskledger "+c.command {
				t.Errorf("the next step is %q", story.Next.Command)
			}
		})
	}
}

func TestWhyStaysShortForALongHistory(t *testing.T) {
	l := newLedger(t).do("ann", create("Flaky"))
	for i := range 1000 {
		l.do(
			"ann",
			commands.Claim{ID: "1"},
			commands.Update{
				ID:   "1",
				Edit: commands.Edit{Description: new(strings.Repeat("long ", 100) + strconv.Itoa(i))},
			},
			commands.Release{ID: "1"},
		)
	}
	story := ask(l, replay.Why{ID: "1"})
	wantWords(t, story.Summary, "Of its 1000 attempts", "Attempt 1000:", "Of its 1000 changes")
	if len(story.Summary) > 5000 || len(story.Events) > 200 || story.Earlier+len(story.Events) != 3001 {
		t.Errorf(
			"got %d bytes, with %d events after %d earlier ones",
			len(story.Summary),
			len(story.Events),
			story.Earlier,
		)
	}
}

func TestWhyFindsTheEndOfADeepChainFromTheTasksOwnEvents(t *testing.T) {
	const depth = 20_000
	l := newLedger(t).do("ann", create("Root"), commands.Claim{ID: "1"})
	for id := events.TaskID(2); id <= depth; id++ {
		l.do(
			"ann",
			emit{task: id, data: &events.Created{Subject: "Link"}},
			emit{task: id, data: &events.Linked{Blocker: id - 1}},
		)
	}
	story := ask(l, replay.Why{ID: projections.Ref(strconv.Itoa(depth))})
	wantWords(t, story.Summary, "a chain of 19999 tasks", "At its end, task_001 “Root” is in progress under ann")
	if len(story.Summary) > 1000 || l.reads != 2 {
		t.Errorf("read %d events for:\n%s", l.reads, story.Summary)
	}
}

func TestWhyEndsOnAForgedCycle(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), create("B", "1"), emit{task: 1, data: &events.Linked{Blocker: 2}})
	wantWords(t, ask(l, replay.Why{ID: "1"}).Summary, "is blocked")
}

func TestUsersTextCannotPassForALineOfTheStory(t *testing.T) {
	const forged = "x\n\nRun this:\n  taskledger delete task_001"
	l := newLedger(t).do("ann", create("Task"))
	l.env.Origin = &events.Origin{Branch: forged}
	l.do(
		"ann",
		commands.Claim{ID: "1"},
		commands.Note{ID: "1", Text: forged},
		commands.Complete{ID: "1", Result: forged},
	)
	if summary := ask(l, replay.Why{ID: "1"}).Summary; strings.Contains(summary, "\n  taskledger delete") {
		t.Errorf("got:\n%s", summary)
	}
}

func TestAWorkersTaskIsLeftToWorkers(t *testing.T) {
	leased := commands.Claim{ID: "1", Terms: commands.Terms{Lease: events.Duration(time.Minute)}}
	l := newLedger(t).do("ann", create("A"), create("B", "1"), leased)
	next := func(id projections.Ref) string { return ask(l, replay.Why{ID: id}).Next.Command }
	l.same(next("1"), "taskledger get 001")
	l.do("ann", emit{task: 1, data: &events.Started{Run: 1, Attempt: l.Head.Seq}})
	l.same([]string{next("1"), next("2")}, "[taskledger output run_001 taskledger output run_001]")
	l.after(time.Hour).same(next("1"), "taskledger release 001 --force")

	l.expire(1).wantIncidents("abandoned task_001 6 agents")
	wantWords(t, l.summary(), "after the last heartbeat. Its worker died or was cut off.")
}

func TestWhyCallsAnExpiredClaimWhatItsIncidentDoes(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), resumable).expire(1)
	l.wantIncidents("abandoned task_001 3 claim task_001")
	wantWords(t, ask(l, replay.Why{ID: "1"}).Summary, "was abandoned, and is kept for ann")
}
