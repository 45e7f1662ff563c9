package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

func (l *clockedLedger) view(writer *engine.Engine) replay.View {
	view := testbed.Must(writer.View(l.t.Context()))(l.t)
	view.ListName = "default"
	return view
}

func (l *clockedLedger) wantReady(writer *engine.Engine, subjects ...string) {
	l.t.Helper()
	var got []string
	for task := range l.view(writer).List().Ready() {
		got = append(got, task.Subject)
	}
	if !slices.Equal(got, subjects) {
		l.t.Fatalf("ready are %q, want %q", got, subjects)
	}
}

func TestAClockThatRanAheadLeavesDeadlinesAlone(t *testing.T) {
	t.Parallel()
	l := newClockedLedger(t, "2027-01-04T10:00:00Z")
	writer, stop := l.writer()
	june := &commands.When{At: events.TimeOf(time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC))}
	l.do(writer, commands.Create{Subject: "in June", NotBefore: june})
	l.do(writer, commands.Create{Subject: "backs off"})
	l.do(writer, commands.Schedule{Cron: "0 9 * * *", Prompt: "daily", Expires: &commands.When{}})
	stop()

	l.set("2028-01-04T10:00:00Z")
	writer, stop = l.writer()
	l.do(writer, commands.Complete{ID: "3"})
	l.do(writer, commands.Claim{ID: "2"})
	l.do(writer, commands.Release{ID: "2", Reason: events.ReasonFailed, Backoff: events.Duration(time.Minute)})
	l.wantReady(writer, "in June")
	stop()

	l.set("2027-01-04T10:05:00Z")
	writer, _ = l.writer()
	l.wantReady(writer, "backs off")
	l.want(writer, 3, "2027-01-05T09:00:00Z")
	l.do(writer, commands.Create{Subject: "in an hour", NotBefore: &commands.When{After: events.Duration(time.Hour)}})
	created := writer.Ledger().Head.Seq
	l.wantReady(writer, "backs off")
	l.set("2027-01-04T11:05:00Z")
	l.wantReady(writer, "backs off", "in an hour")
	l.do(writer, commands.Claim{ID: "4"})

	view := l.view(writer)
	if seq, _, _ := view.Resolve(t.Context(), &replay.Point{Age: 30 * time.Minute}); seq != created {
		t.Errorf("half an hour ago is event %d, want %d", seq, created)
	}
	for record, err := range view.Log.Read(t.Context(), []uint64{view.Head.Seq}) {
		times := record.Time.String() + " " + record.When().String()
		if err != nil || times != "2028-01-04T10:00:00Z 2027-01-04T11:05:00Z" {
			t.Errorf("the last event is %s", record.Raw)
		}
	}
}

func TestAClockThatWasBehindLeavesThePastAlone(t *testing.T) {
	t.Parallel()
	l := newClockedLedger(t, "2027-01-01T10:00:00Z")
	writer, _ := l.writer()
	for _, day := range []string{"2027-01-01", "2027-01-03", "1980-01-01", "2027-01-04"} {
		l.set(day + "T10:00:00Z")
		l.do(writer, commands.Create{Subject: day})
	}
	if seq, _, _ := l.view(writer).Resolve(t.Context(), &replay.Point{Age: 48 * time.Hour}); seq != 1 {
		t.Errorf("two days ago is event %d", seq)
	}
}
