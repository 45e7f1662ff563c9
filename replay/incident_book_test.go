package replay_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// mishap tries a random command, by a random agent.
func (l *ledger) mishap(t *rapid.T) {
	ref := func() projections.Ref { return projections.Ref(fmt.Sprint(rapid.IntRange(1, 4).Draw(t, "task"))) }
	id, other, text := ref(), ref(), rapid.SampledFrom([]string{"A", "B", "A B"}).Draw(t, "text")
	terms := commands.Terms{MaxAttempts: rapid.IntRange(0, 2).Draw(t, "attempts"), Resumable: true}
	all := []commands.Command{
		create(text), create(text, id), commands.Redo{ID: id}, commands.Ask{Text: text, Blocks: refs(id)},
		commands.Claim{ID: id, Terms: terms}, commands.Complete{ID: id, Authority: byForce},
		commands.Delete{ID: id, Authority: byForce}, commands.Release{ID: id, Authority: byForce},
		commands.Release{ID: id, Reason: events.ReasonDisconnected},
		commands.Release{ID: id, Reason: events.ReasonFailed},
		commands.Update{ID: id, AddBlockedBy: refs(other)}, commands.Update{ID: id, RemoveBlockedBy: refs(other)},
		commands.Update{ID: id, Edit: commands.Edit{Subject: &text, Requires: &text}},
		commands.Update{ID: id, Edit: commands.Edit{Held: new(text == "A")}},
	}
	l.after(10 * time.Minute)
	actor := rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "actor")
	_ = l.try(actor, all[rapid.IntRange(0, len(all)-1).Draw(t, "command")]) // a refusal is as good as any step
}

func TestTheBookAgreesWithAPlainReplay(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		l, settled := newLedger(t), map[string]bool{}
		for range 40 {
			kept, stored := l.Ledger, len(l.records)
			l.Ledger = kept.Fork()
			l.mishap(t)
			switch rapid.IntRange(0, 15).Draw(t, "fate") {
			case 14: // the append failed
				l.Ledger, l.records = kept, l.records[:stored]
			case 15:
				var snapshot bytes.Buffer
				err := l.Encode(gob.NewEncoder(&snapshot))
				if err == nil {
					l.Ledger, err = replay.Decode(gob.NewDecoder(&snapshot), l)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
			for _, i := range ask(l, replay.Incidents{}).Incidents {
				key := fmt.Sprint(i.Seq, i.Kind, i.Task)
				if settled[key] && !i.Settled {
					t.Fatalf("%s is open again", key)
				}
				settled[key] = i.Settled
			}
		}

		plain := newLedger(t)
		plain.env, plain.records = l.env, l.records
		completed := 0
		for _, record := range l.records {
			plain.Apply(&record)
			task := plain.State.List("default").Task(record.Task)
			if record.Type == events.TaskCompleted && !commands.IsQuestion(task) {
				completed++
			}
		}
		query := replay.Incidents{
			Open: rapid.Bool().Draw(t, "open"), Last: rapid.IntRange(1, 9).Draw(t, "last"),
			From: rapid.Uint64Range(0, 20).Draw(t, "from"), Until: rapid.Uint64Range(10, 60).Draw(t, "until"),
		}
		want := slices.DeleteFunc(ask(plain, replay.Incidents{}).Incidents, func(i replay.Incident) bool {
			return query.Open && i.Settled || i.Seq < query.From || i.Seq > query.Until
		})
		got := ask(l, query)
		if got.Total != len(want) || !reflect.DeepEqual(got.Incidents, want[max(len(want)-query.Last, 0):]) {
			t.Fatalf("got %+v, want the last of %+v", got, want)
		}
		report := ask(l, replay.Report{})
		if report.CompletedTotal != completed || !reflect.DeepEqual(report, ask(plain, replay.Report{})) {
			t.Fatalf("got %+v, with %d completed", report, completed)
		}
	})
}
