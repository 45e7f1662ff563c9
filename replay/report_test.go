package replay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// spent records a run of an agent host that took a minute.
func (l *ledger) spent(task events.TaskID, usd float64) *ledger {
	list := l.State.List(l.env.List)
	run := list.LastRun + 1
	l.do("worker", emit{task: task, data: &events.Started{Run: run, Attempt: list.Task(task).Token}}).after(time.Minute)
	ended := &events.Ended{Run: run, Status: events.Exited, ExitCode: new(0), Usage: &events.Usage{CostUSD: usd}}
	return l.do("worker", emit{task: task, data: ended})
}

func TestAReportCountsWhatWasDoneInItsStretch(t *testing.T) {
	l := newLedger(t).do("worker", create("Old"), create("New"), create("Going"), claimFirst).spent(1, 5)
	l.do("worker", commands.Complete{ID: "1"}).after(25*time.Hour).do("ann", commands.Note{ID: "1", Text: "Late word"})
	l.do("worker", commands.Claim{ID: "2"}).spent(2, 0.1).do("worker", commands.Release{ID: "2"}).after(time.Hour)
	l.do("worker", commands.Claim{ID: "2"}).spent(2, 0.2)
	l.do("worker", emit{task: 2, data: &events.Completed{Work: &events.Work{Files: 3}}})
	l.do("worker", commands.Claim{ID: "3"}).spent(3, 1)
	l.do("ann", commands.Ask{Text: "Which?"}, commands.Answer{ID: "4", Text: "That"})
	l.do("ann", together{create("Imported"), commands.Complete{ID: "5"}, emit{data: &events.Marked{}}})

	d := ask(l, replay.Report{})
	done, running := d.Completed[0], d.Running[0]
	l.same([]any{d.CompletedTotal, d.RunningTotal, d.NeedsYouTotal, d.CostUSD, l.reads}, "[1 1 0 1.3 0]")
	l.same([]any{done.ID, done.Seconds, done.CostUSD, done.Attempts, done.Work.Files}, "[002 120 0.3 2 3]")
	l.same([]any{running.ID, running.Owner, running.Seconds, running.CostUSD}, "[003 worker 60 1]")

	d = ask(l, replay.Report{Since: &replay.Point{}, Limit: 1})
	l.same([]any{d.CompletedTotal, len(d.Completed), d.Completed[0].ID, d.CostUSD}, "[2 1 002 6.3]")
	for since, want := range map[replay.Point]string{
		{Seq: 7}: "2", {Seq: 8}: "1", {Time: morning.Add(time.Minute)}: "2",
	} {
		l.same(ask(l, replay.Report{Since: &since}).CompletedTotal, want)
	}
	l.env.List = "other"
	l.same([]int{ask(l, replay.Report{}).CompletedTotal, ask(l, replay.Report{AllLists: true}).CompletedTotal}, "[0 1]")
}

func TestAReportPutsTheMostUrgentFirstAndReadsNoMore(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), commands.Claim{ID: "1", Terms: commands.Terms{MaxAttempts: 1}}).expire(1)
	l.do("ann", commands.Ask{Text: "Out of interest?"}, commands.Ask{Text: "Which?", Blocks: refs("1")})
	for id := events.TaskID(4); id < 104; id++ {
		l.do("ann", create(id.String()), commands.Claim{ID: projections.Ref(id.String())}).expire(id)
	}
	d := ask(l.after(72*time.Hour), replay.Report{})
	var first []string
	for _, need := range d.NeedsYou[:4] {
		first = append(first, fmt.Sprint(need.Kind, " ", need.Task))
	}
	l.same(first, "[question 003 question 002 exhausted 001 abandoned 103]")
	l.same([]int{d.NeedsYouTotal, len(d.NeedsYou), l.reads}, "[103 50 48]")
	l.same([]int{ask(l, replay.Incidents{Last: 20}).Total, l.reads}, "[102 20]")
	l.same(len(ask(l, replay.Report{Limit: 200}).NeedsYou), "103")
}

func TestAReportKnowsAChangeByTheLastClaimsCheckpoint(t *testing.T) {
	l := newLedger(t).do("ann", create("A"), create("B"))
	change := func(task events.TaskID) {
		l.do("ann", commands.Claim{ID: projections.Ref(task.String())})
		checkpoint := &events.Checkpointed{Claim: l.Head.Seq, Work: events.Work{Branch: "main", Files: 2}}
		l.do("ann", emit{task: task, data: checkpoint})
	}
	change(1)
	change(2)
	l.do("ann", commands.Complete{ID: "1"}, commands.Release{ID: "2"}).do("bob", commands.Complete{ID: "2"})
	done := ask(l, replay.Report{}).Completed
	if done[0].Work == nil || *done[0].Work != (events.Work{Files: 2}) || done[1].Work != nil {
		t.Errorf("got %+v and %+v", done[0].Work, done[1].Work)
	}
}
