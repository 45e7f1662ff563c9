package replay_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// wantIncidents compares each incident as "kind task seq command", where a
// settled one has "settled" for its command.
func (l *ledger) wantIncidents(want ...string) *ledger {
	l.t.Helper()
	var got []string
	for _, i := range ask(l, replay.Incidents{}).Incidents {
		if i.Summary == "" || i.Advice == "" || i.Command == "" || i.Time == 0 {
			l.t.Errorf("%+v is not whole", i)
		}
		if i.Settled {
			i.Command = "settled"
		}
		got = append(
			got,
			fmt.Sprint(i.Kind, " ", i.Task, " ", i.Seq, " ", strings.TrimPrefix(i.Command, "taskledger ")),
		)
	}
	if g, w := strings.Join(got, "\n"), strings.Join(want, "\n"); g != w {
		l.t.Errorf("got:\n%s\nwant:\n%s", g, w)
	}
	return l
}

func describe(text string) commands.Update {
	return commands.Update{ID: "1", Edit: commands.Edit{Description: &text}}
}

func require(line string) commands.Update {
	return commands.Update{ID: "1", Edit: commands.Edit{Requires: &line}}
}

func hold(held bool) commands.Update {
	return commands.Update{ID: "1", Edit: commands.Edit{Held: &held}}
}

var byForce = commands.Authority{Force: true}

func TestAHealthyLedgerHasNoIncidents(t *testing.T) {
	l := newLedger(t).
		do("lead", create("Schema"), create("API", "1"), create("Spare"), create("Idea"), create("Its sequel", "4"))
	l.do("ann", describe("Draft"), describe("- [ ] tables\n- [ ] indexes"))
	l.do(
		"bob",
		describe("- [x] Tables\n- [ ] views\n- [ ] indexes\nSee db/."),
		commands.Update{ID: "1", Edit: commands.Edit{Subject: new("Schema, v2")}},
	)
	l.do(
		"bob",
		commands.Claim{ID: "1"},
		commands.Release{ID: "1", Reason: events.ReasonFailed},
		commands.Claim{ID: "1", Force: true},
	)
	l.do("bob", commands.Update{ID: "1", Owner: new("ann")}).
		do("ann", commands.Complete{ID: "1", Authority: byForce}, commands.Delete{ID: "1"})
	l.do("ann", commands.Ask{Text: "Which port?", Blocks: []projections.Ref{"2"}}).
		do("lead", commands.Answer{ID: "6", Text: "80"})
	l.do(
		"lead",
		commands.Delete{ID: "3"},
		commands.Delete{ID: "4"},
		commands.Delete{ID: "5"},
		commands.Update{ID: "2", Edit: commands.Edit{Requires: new("make")}},
	)
	l.after(48*time.Hour).do("ann", commands.Claim{ID: "2"}).after(59 * time.Minute).wantIncidents()
}

func TestAnExpiredLeaseIsAbandonedUntilTheTaskIsTakenUp(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), commands.Claim{ID: "1"}).expire(1).
		do("ann", commands.Complete{ID: "1", Result: "Late", Authority: commands.Authority{Claim: 2}})
	l.wantIncidents("abandoned task_001 3 claim task_001", "claim_lost task_001 4 get task_001")
	l.do("bob", commands.Complete{ID: "1"}).
		wantIncidents("abandoned task_001 3 settled", "claim_lost task_001 4 settled")
	if open := ask(l, replay.Incidents{Open: true}); open.Total != 0 {
		t.Errorf("got %+v", open)
	}
}

func TestSilenceIsAStall(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), commands.Claim{ID: "1"})
	l.wantIncidents().after(time.Hour).wantIncidents("stalled task_001 2 release task_001 --force")
	l.do("ann", commands.Note{ID: "1", Text: "Still at it"}).wantIncidents()
	if found := ask(
		l.after(time.Minute),
		replay.Incidents{StalledAfter: events.Duration(time.Minute)},
	); found.Total != 1 {
		t.Errorf("got %+v", found)
	}
}

func TestTakingBackAStalledTaskIsNoNewIncident(t *testing.T) {
	takeBack := func(silence time.Duration) *ledger {
		l := newLedger(t).do("ann", create("A"), claimFirst).after(silence)
		return l.do("bob", commands.Release{ID: "1", Authority: byForce})
	}
	takeBack(time.Hour).wantIncidents()
	takeBack(59 * time.Minute).wantIncidents("forced task_001 3 why task_001")
}

func TestAnImportedClaimGetsItsHour(t *testing.T) {
	then := morning.Add(-100 * time.Hour)
	l := newLedger(t).
		do("ann", emit{1, &events.Created{Subject: "A"}, then}, emit{1, &events.Claimed{}, then}).
		wantIncidents()
	if found := ask(l.after(time.Hour), replay.Incidents{}); found.Total != 1 || found.Incidents[0].Time != then {
		t.Errorf("got %+v", found)
	}
}

func TestTheLastAttemptExhaustsATask(t *testing.T) {
	l := newLedger(t).do(
		"ann", create("A"), commands.Claim{ID: "1", Terms: commands.Terms{MaxAttempts: 1}},
		commands.Release{ID: "1", Reason: events.ReasonFailed},
	)
	l.wantIncidents("exhausted task_001 3 update task_001 --unhold")
	l.do("ann", hold(false)).wantIncidents("exhausted task_001 3 settled")
	l.do("ann", hold(true)).wantIncidents("exhausted task_001 3 settled")
	l.do("ann", hold(false), commands.Claim{ID: "1", Terms: commands.Terms{MaxAttempts: 1}}).expire(1)
	l.wantIncidents("exhausted task_001 3 settled", "exhausted task_001 8 update task_001 --unhold")
}

func TestEveryUseOfForceShows(t *testing.T) {
	for _, command := range []commands.Command{
		commands.Release{ID: "1", Authority: byForce}, commands.Complete{ID: "1", Authority: byForce},
		commands.Update{ID: "1", Owner: new("bob"), Authority: byForce},
	} {
		l := newLedger(t).
			do("ann", create("A"), commands.Claim{ID: "1"}).
			do("bob", command).
			wantIncidents("forced task_001 3 why task_001")
		wantWords(t, ask(l, replay.Incidents{}).Incidents[0].Summary, "bob ", "belonged to ann")
	}
	for _, command := range []commands.Command{
		commands.Claim{ID: "1", Force: true}, commands.Release{ID: "1", Authority: byForce},
	} {
		newLedger(t).
			do("ann", commands.Create{Subject: "A", Owner: "ann"}).
			do("bob", command).
			wantIncidents("forced task_001 2 why task_001")
	}
}

func TestForcingPastAnApprovalNamesIt(t *testing.T) {
	gated := func() *ledger {
		return newLedger(t).do("ann", create("A"), commands.Ask{Text: "Ship?", Approval: true, Blocks: refs("1")})
	}
	unlink := commands.Update{ID: "1", RemoveBlockedBy: refs("2"), Authority: byForce}
	unlabel := commands.Update{ID: "2", Authority: byForce}
	unlabel.RemoveLabels = []string{commands.ApprovalLabel}
	for _, command := range []commands.Update{unlink, unlabel} {
		found := ask(gated().do("bob", command), replay.Incidents{}).Incidents
		i := slices.IndexFunc(found, func(incident replay.Incident) bool { return incident.Kind == replay.Forced })
		if i < 0 {
			t.Fatalf("no use of force among %+v", found)
		}
		wantWords(t, found[i].Summary, "bob ", "overrode task_002, which asked for approval")
	}
}

func TestADeletionThatLosesWorkIsMendedByARedo(t *testing.T) {
	l := newLedger(t).do(
		"ann", create("A"), create("B", "1"), create("Still blocked", "1", "2"), commands.Claim{ID: "1"},
		commands.Delete{ID: "1"},
	)
	l.wantIncidents("deleted_in_progress task_001 8 redo task_001",
		"blocker_deleted task_002 8 redo task_001", "blocker_deleted task_003 8 redo task_001")
	l.do("ann", commands.Delete{ID: "3"})
	l.do("ann", commands.Redo{ID: "1"})
	l.wantIncidents(
		"deleted_in_progress task_001 8 settled",
		"blocker_deleted task_002 8 update task_002 --add-blocked-by task_004",
	)
	l.do("ann", commands.Update{ID: "2", AddBlockedBy: []projections.Ref{"4"}})
	l.do("ann", commands.Update{ID: "2", RemoveBlockedBy: []projections.Ref{"4"}})
	l.wantIncidents("deleted_in_progress task_001 8 settled", "blocker_deleted task_002 8 settled")
}

func TestOnlyAnEditThatLosesAnothersWordsOverwrites(t *testing.T) {
	l := newLedger(t).do("ann", commands.Create{Subject: "A", Description: "Use three tables"})
	l.do("bob", describe("Use three tables, with indexes")).wantIncidents()
	l.do("bob", describe("Use one table")).wantIncidents("overwritten task_001 3 get task_001 --at 2")
	wantWords(
		t,
		ask(l, replay.Incidents{}).Incidents[0].Summary,
		"bob replaced the description",
		"ann wrote in event 1",
		"Use three tables",
	)
	l.do("ann", describe("Use three tables")).wantIncidents("overwritten task_001 3 settled")
	l.do("bob", emit{1, &events.Updated{Description: new("As the source has it")}, morning}).
		wantIncidents("overwritten task_001 3 settled")
	l.do("bob", commands.Update{ID: "1", Edit: commands.Edit{Subject: new("B")}})
	l.wantIncidents("overwritten task_001 3 settled", "overwritten task_001 6 get task_001 --at 5")
}

func TestAChangedProofShowsUntilItIsPutBack(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), require("go test ./..."), require("true"))
	l.wantIncidents("proof_changed task_001 3 update task_001 --requires 'go test ./...'")
	l.do("ann", require("go test ./...")).wantIncidents("proof_changed task_001 3 settled")
	l.do("ann", require(""), commands.Complete{ID: "1"})
	l.wantIncidents("proof_changed task_001 3 settled", "proof_changed task_001 5 redo task_001 --at 4")
}

func TestALostRunIsSettledByItsRealEnd(t *testing.T) {
	l := newLedger(t).do(
		"ann", emit{data: &events.Started{Run: 1, Command: []string{"make"}}},
		emit{data: &events.Ended{Run: 1, Status: events.Lost}},
	)
	l.wantIncidents("lost_run  2 incidents --dismiss 2")
	l.do("ann", emit{data: &events.Ended{Run: 1, Status: events.Exited, ExitCode: new(0)}}).
		wantIncidents("lost_run  2 settled")
}

func TestWhatOnlyAnImportCanRecord(t *testing.T) {
	again := func(id, replaces events.TaskID) emit {
		return emit{task: id, data: &events.Created{Subject: "Again", Replaces: replaces}}
	}
	l := newLedger(t).do("ann", create("A"), create("B", "1"), commands.Create{Subject: "Part of A", Parent: "1"})
	l.do(
		"ann", emit{task: 1, data: &events.Claimed{}}, emit{task: 1, data: &events.Completed{}},
		emit{task: 1, data: &events.Reopened{}},
	).
		wantIncidents()
	l.do(
		"ann",
		emit{task: 2, data: &events.Claimed{}},
		emit{task: 2, data: &events.Completed{}},
		emit{task: 1, data: &events.Deleted{Dropped: true}},
	)
	l.do("ann", again(4, 1), again(5, 2), again(6, 4))
	l.wantIncidents(
		"out_of_order task_002 8 redo task_002",
		"dropped task_001 10 redo task_001",
		"reset task_004 11 list --at 10",
		"reset task_006 13 list --at 12",
	)
}

func TestIncidentsKeepToTheirListAndReadOnlyTheirEvents(t *testing.T) {
	l := newLedger(t)
	for _, l.env.List = range []string{"api", "default"} {
		l.do("ann", create("A"), commands.Claim{ID: "1"}, commands.Note{ID: "1", Text: "Going"}).expire(1)
	}
	l.wantIncidents("abandoned task_001 8 claim task_001")
	if l.reads != 1 {
		t.Errorf("read %d events", l.reads)
	}
	all := ask(l, replay.Incidents{AllLists: true})
	if all.Total != 2 || all.Incidents[0].List != "api" ||
		all.Incidents[0].Command != "taskledger --list api claim task_001" {
		t.Errorf("got %+v", all)
	}
	if last := ask(
		l,
		replay.Incidents{AllLists: true, Last: 1},
	); last.Total != 2 ||
		!reflect.DeepEqual(last.Incidents, all.Incidents[1:]) {
		t.Errorf("got %+v", last)
	}
}

func TestIncidentsSurviveASnapshot(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), commands.Claim{ID: "1"}).expire(1)
	var snapshot bytes.Buffer
	err := l.Encode(gob.NewEncoder(&snapshot))
	if err == nil {
		l.Ledger, err = replay.Decode(gob.NewDecoder(&snapshot), l)
	}
	if err != nil {
		t.Fatal(err)
	}
	l.wantIncidents("abandoned task_001 3 claim task_001")
}
