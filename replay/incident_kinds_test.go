package replay_test

import (
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// ran records a run for a task, from its start to its exit.
func (l *ledger) ran(actor string, task events.TaskID, code int) *ledger {
	run := l.State.List(l.env.List).LastRun + 1
	return l.do(actor,
		emit{task: task, data: &events.Started{
			Run: run, Command: []string{"make"}, OutputFile: "/logs/" + run.String(),
		}},
		emit{task: task, data: &events.Ended{Run: run, Status: events.Exited, ExitCode: &code}})
}

// attempt has a worker, which allows three, try task 1 with a handler.
func (l *ledger) attempt(during commands.Command, settle commands.Settle) *ledger {
	settle.Claim = commands.Claim{ID: "1", Terms: commands.Terms{MaxAttempts: 3}}
	l.do("worker", settle.Claim)
	settle.Task, settle.Token = "1", l.Head.Seq
	if during != nil {
		l.do("worker", during)
	}
	return l.do("worker", settle)
}

func (l *ledger) summary() string {
	return ask(l, replay.Incidents{Last: 1}).Incidents[0].Summary
}

func refs(ids ...projections.Ref) []projections.Ref { return ids }

func dismiss(seq uint64, kind replay.Kind, task events.TaskID) commands.Dismiss {
	return commands.Dismiss{Seq: seq, Incidents: []events.IncidentRef{{Kind: string(kind), Task: task}}}
}

var (
	claimFirst   = commands.Claim{ID: "1"}
	releaseFirst = commands.Release{ID: "1"}
	resumable    = commands.Claim{ID: "1", Terms: commands.Terms{Resumable: true}}
	disconnect   = commands.Release{ID: "1", Reason: events.ReasonDisconnected}
)

func TestGivingUpAfterAFailedRunIsAFailureUntilTheTaskIsFinished(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), claimFirst).ran("ann", 1, 2).wantIncidents()
	l.do("ann", releaseFirst).wantIncidents("failed task_001 5 claim task_001")
	wantWords(t, l.summary(), "run_001 (`make`), exited with code 2", "/logs/run_001")
	l.do("bob", claimFirst).wantIncidents("failed task_001 5 why task_001")
	l.do("bob", commands.Complete{ID: "1"}).wantIncidents("failed task_001 5 settled")
}

func TestWhatIsNoFailure(t *testing.T) {
	for name, then := range map[string]func(*ledger){
		"a later run passed": func(l *ledger) { l.ran("ann", 1, 0).do("ann", releaseFirst) },
		"it was completed":   func(l *ledger) { l.do("ann", commands.Complete{ID: "1"}) },
		"it was handed over": func(l *ledger) { l.do("ann", commands.Update{ID: "1", Owner: new("bob")}) },
		"it waits for an answer": func(l *ledger) {
			l.do("ann", commands.Ask{Text: "Which?", Blocks: refs("1")}, releaseFirst)
		},
		"a service was away": func(l *ledger) { l.do("ann", commands.Release{ID: "1", Reason: events.ReasonOutage}) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger(t).do("ann", create("A"), claimFirst).ran("ann", 1, 1)
			then(l)
			l.wantIncidents()
		})
	}
	// The run was before the claim.
	newLedger(t).do("ann", create("A")).ran("ann", 1, 1).do("ann", claimFirst, releaseFirst).wantIncidents()
}

func TestAWorkersFailuresAreOneIncident(t *testing.T) {
	l := newLedger(t).do("ann", create("A"))
	l.attempt(nil, commands.Settle{Error: "no compiler"}).wantIncidents("failed task_001 4 claim task_001")
	l.attempt(nil, commands.Settle{Error: "no linker"}).wantIncidents("failed task_001 7 claim task_001")
	l.attempt(nil, commands.Settle{Error: "no disk"}).wantIncidents("exhausted task_001 10 update task_001 --unhold")
	wantWords(t, l.summary(), "no disk")
}

func TestATaskThatKeepsBeingGivenBackIsExhausted(t *testing.T) {
	l := newLedger(t).do("ann", create("A"))
	l.attempt(releaseFirst, commands.Settle{}).attempt(releaseFirst, commands.Settle{}).wantIncidents()
	l.attempt(releaseFirst, commands.Settle{}).wantIncidents("exhausted task_001 9 update task_001 --unhold")
	l.do("ann", hold(false), hold(true)).wantIncidents("exhausted task_001 9 settled")
}

func TestAnEndedConnectionIsOneIncidentUntilSomeoneActs(t *testing.T) {
	for _, mend := range []commands.Command{claimFirst, releaseFirst, commands.Delete{ID: "1"}} {
		l := newLedger(t)
		l.env.Origin = &events.Origin{Host: "laptop", Worktree: "/src/api"}
		l.do("ann", create("A"), resumable).ran("ann", 1, 1).do("ann", disconnect)
		l.after(48 * time.Hour).wantIncidents("interrupted task_001 5 claim task_001")
		wantWords(t, l.summary(), "connection of ann", "/src/api on laptop", "exited with code 1")
		l.do("bob", mend).wantIncidents("interrupted task_001 5 settled")
	}
}

func TestRemovingABlockerToGoAhead(t *testing.T) {
	free := commands.Update{ID: "1", RemoveBlockedBy: refs("2")}
	tie := commands.Update{ID: "1", AddBlockedBy: refs("2")}
	freed := func() *ledger { return newLedger(t).do("lead", create("A"), create("B"), tie).do("ann", free) }

	for _, mend := range []commands.Command{tie, commands.Complete{ID: "2"}} {
		l := freed().wantIncidents().do("ann", claimFirst)
		l.wantIncidents("blocker_removed task_001 5 update task_001 --add-blocked-by task_002")
		l.do("lead", mend).wantIncidents("blocker_removed task_001 5 settled")
	}
	freed().do("ann", commands.Complete{ID: "1"}).wantIncidents("blocker_removed task_001 5 redo task_001").
		do("lead", commands.Redo{ID: "1"}).wantIncidents("blocker_removed task_001 5 settled")
	newLedger(t).do("ann", create("A"), create("B"), claimFirst, tie, free, commands.Complete{ID: "1"}).
		wantIncidents("blocker_removed task_001 6 redo task_001")

	freed().do("bob", claimFirst).wantIncidents()
	freed().do("ann", emit{task: 1, data: &events.Claimed{Owner: "ann", Job: 1}}, commands.Complete{ID: "1"}).
		wantIncidents()
	freed().do("ann", commands.Complete{ID: "2"}, claimFirst).wantIncidents()
	freed().do("ann", commands.Update{ID: "2", AddBlockedBy: refs("1")}, claimFirst).wantIncidents()
}

func TestAQuestionThatBlocksWorkGoesUnanswered(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), claimFirst, commands.Ask{Text: "Out of interest?"},
		commands.Ask{Text: "Which port?", Options: []string{"80", "443"}, Blocks: refs("1")})
	l.after(59*time.Minute).do("bob", commands.Note{ID: "3", Text: "I wonder too"}).wantIncidents()
	l.after(time.Minute).wantIncidents("unanswered task_003 4 answer task_003 TEXT")
	wantWords(t, l.summary(), "Which port?", "holds up task_001", "80; 443")
	l.do("lead", commands.Answer{ID: "3", Text: "80"}).do("ann", commands.Complete{ID: "1"}).wantIncidents()
}

func TestATaskForAnAbsentAgentGoesUnclaimed(t *testing.T) {
	l := newLedger(t).do("lead", commands.Create{Subject: "A", Owner: "bobb"}, create("For anyone"),
		commands.Create{Subject: "Not ready", Owner: "cy", BlockedBy: refs("2")},
		commands.Create{Subject: "Its owner is busy", Owner: "ann"})
	l.wantIncidents().after(time.Hour).do("ann", commands.Note{ID: "2", Text: "Here"})
	l.wantIncidents("unclaimed task_001 1 release task_001 --force")
	wantWords(t, l.summary(), "bobb, who has never been seen")

	view := l.view()
	view.Sightings = func() []projections.Sighting { return []projections.Sighting{{Name: "bobb", Connected: true}} }
	if found, err := (replay.Incidents{}).Answer(t.Context(), view); err != nil || found.Total != 0 {
		t.Errorf("got %+v, %v", found, err)
	}
	l.do("lead", commands.Release{ID: "1", Authority: byForce}).wantIncidents()
}

func TestATaskThatAnotherMakesAgainIsADuplicate(t *testing.T) {
	twice := func() *ledger { return newLedger(t).do("ann", create("A")).do("bob", create("A")) }
	rename := commands.Update{ID: "1", Edit: commands.Edit{Subject: new("A, the first half")}}
	for _, mend := range []commands.Command{commands.Delete{ID: "2"}, commands.Delete{ID: "1"}, rename} {
		l := twice().wantIncidents("duplicate task_002 2 delete task_002")
		l.do("ann", mend).wantIncidents("duplicate task_002 2 settled")
	}
	l := twice().do("bob", commands.Claim{ID: "2"}).wantIncidents("duplicate task_002 2 delete task_001")
	l.do("ann", commands.Complete{ID: "1"}).wantIncidents("duplicate task_002 2 incidents --dismiss 2")

	l = newLedger(t)
	for _, l.env.Session = range []string{"before the compaction", "after it"} {
		l.do("ann", create("A"))
	}
	l.wantIncidents("duplicate task_002 2 delete task_002")
}

func TestDeletingADuplicatePointsItsDependentsToTheOther(t *testing.T) {
	l := newLedger(t).do("ann", create("A")).do("bob", create("A"), create("B", "2"), create("C", "1", "2"))
	l.do("bob", commands.Delete{ID: "2"})
	l.wantIncidents("duplicate task_002 2 settled",
		"blocker_deleted task_003 8 update task_003 --add-blocked-by task_001")
	l.do("ann", commands.Complete{ID: "1"}).
		wantIncidents("duplicate task_002 2 settled", "blocker_deleted task_003 8 settled")
}

// together is one command with the events of several.
type together []commands.Command

func (all together) Decide(d *commands.Draft) error {
	for _, command := range all {
		if err := command.Decide(d); err != nil {
			return err
		}
	}
	return nil
}

func TestWhatIsNoDuplicate(t *testing.T) {
	for name, then := range map[string][]commands.Command{
		"the older one is finished": {commands.Complete{ID: "1"}, create("A")},
		"it has another parent":     {create("P"), commands.Create{Subject: "A", Parent: "2"}},
		"a redo":                    {commands.Redo{ID: "1"}},
		"a question":                {commands.Ask{Text: "A"}},
		"a wake-up":                 {commands.Wakeup{Prompt: "A", DelaySeconds: 60}},
		"an import":                 {together{create("A"), emit{data: &events.Marked{}}}},
		"a schedule":                {together{create("A"), emit{task: 2, data: &events.Fired{}}}},
	} {
		t.Run(name, func(t *testing.T) { newLedger(t).do("ann", create("A")).do("bob", then...).wantIncidents() })
	}
	newLedger(t).do("ann", create("A"), create("A")).wantIncidents()
}

func TestADismissalSettlesOnlyWhatItNames(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), create("B"), claimFirst, commands.Claim{ID: "2"}).
		do("bob", commands.Delete{ID: "1", Authority: byForce}).after(time.Hour)
	l.do("lead", dismiss(5, replay.Forced, 1), dismiss(4, replay.Stalled, 2))
	l.wantIncidents("stalled task_002 4 settled", "deleted_in_progress task_001 5 redo task_001",
		"forced task_001 5 settled")
	l.same(ask(l, replay.Incidents{Last: 1}).Incidents[0].DismissedBy, "lead")
	// A new silence is a new incident.
	l.do("ann", commands.Note{ID: "2", Text: "Back"}).after(time.Hour)
	l.same(ask(l, replay.Incidents{Open: true, From: 8}).Incidents[0].Kind, "stalled")

	for _, bad := range []commands.Dismiss{dismiss(99, replay.Forced, 1), dismiss(5, "", 1), {Seq: 5}} {
		if l.try("lead", bad) == nil {
			t.Errorf("%+v was not refused", bad)
		}
	}
}

func TestWhatTheCallerFoundIsMergedIn(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), create("B"), claimFirst).expire(1)
	found := []replay.Incident{
		{Kind: "outside", List: "default", Task: 2, Seq: 2, Summary: "Gone"},
		{Kind: "outside", List: "other", Task: 1, Seq: 1},
	}
	all := ask(l, replay.Incidents{Found: found})
	l.same([]any{all.Total, all.Incidents[0].Summary, all.Incidents[1].Kind}, "[2 Gone abandoned]")
	last := ask(l, replay.Incidents{Found: found, Last: 1})
	l.same([]any{last.Total, len(last.Incidents), last.Incidents[0].Kind}, "[2 1 abandoned]")
	l.same(ask(l, replay.Report{Found: found}).NeedsYouTotal, "2")

	l.do("lead", dismiss(2, "outside", 2))
	l.same(ask(l, replay.Incidents{Found: found}).Incidents[0].DismissedBy, "lead")
	l.same(ask(l, replay.Report{Found: found}).NeedsYouTotal, "1")
}
