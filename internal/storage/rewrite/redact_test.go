package rewrite_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/replay"
)

// notes gives a log of one task and a note for each text, in commands of their own.
func notes(texts ...string) (log []events.Record) {
	var head events.Head
	for i := range len(texts) + 1 {
		e := events.Event{Data: &events.Created{Subject: "task"}, Envelope: events.Envelope{
			List: "default", Task: 1, Time: 1, Command: engine.NewID(), Last: true, Request: "0123",
		}}
		if i > 0 {
			e.Data = &events.Noted{Text: texts[i-1]}
		}
		record, _ := events.Seal(e, head)
		log, head = append(log, record), record.Head()
	}
	return log
}

func redacted(t rapid.TB, old []events.Record, text string) (log []events.Record, _ error) {
	redactor, err := rewrite.NewRedactor(api.Redaction{Text: text, Reason: "it was " + text})
	if err != nil {
		t.Fatal(err)
	}
	for _, stored := range old {
		record, _ := events.Read(stored.Raw)
		if err := redactor.Redact(&record); err != nil {
			t.Fatal(err)
		}
		log = append(log, record)
	}
	vouchers, err := redactor.End(rewrite.Env{Actor: "ann", Now: 2, NewID: engine.NewID}, "default")
	return append(log, vouchers...), err
}

func exportOf(log []events.Record) []byte {
	var export []byte
	for _, record := range log {
		export = append(append(export, record.Raw...), '\n')
	}
	return fmt.Appendf(export, `{"head":"%s"}`, log[len(log)-1].Head())
}

func check(log []events.Record) error {
	_, err := replay.Open(bytes.NewReader(exportOf(log)))
	return err
}

func forged(record events.Record) events.Record {
	record.Data = &events.Noted{Text: "forged"}
	record, _ = record.Reseal()
	return record
}

func TestOnlyWhatTheLastRedactionLeftIsSound(t *testing.T) {
	original := notes("first-secret second-secret", "harmless")
	once, _ := redacted(t, original, "first-secret")
	twice, _ := redacted(t, once, "second-secret")
	if err := errors.Join(check(once), check(twice)); err != nil || bytes.Contains(exportOf(twice), []byte("-secret")) {
		t.Fatalf("%v in\n%s", err, exportOf(twice))
	}
	for name, put := range map[string]events.Record{
		"the original": original[1], "an earlier replacement": once[1],
		"a forged replacement": forged(twice[1]), "another event, replaced": forged(twice[2]),
	} {
		log := slices.Clone(twice)
		log[put.Seq-1] = put
		_, again := redacted(t, log, "harmless")
		for _, err := range []error{check(log), again} {
			if damage, ok := errors.AsType[*events.Damage](err); !ok || damage.Seq != put.Seq {
				t.Errorf("%s gave %v", name, err)
			}
		}
	}
	if err := check(once[:len(once)-1]); err == nil {
		t.Error("a replacement passed without its redaction")
	}
}

func TestManyReplacementsTakeSeveralEvents(t *testing.T) {
	log, err := redacted(t, notes(slices.Repeat([]string{"first-secret"}, 5001)...), "first-secret")
	if err := errors.Join(err, check(log)); err != nil || len(log) != 1+5001+2 {
		t.Errorf("%d events, %v", len(log), err)
	}
}

func TestARepairOfARedactedLedgerIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SampledFrom([]string{"first-secret", "second-secret", "first-secret second-secret", "plain"})
		log, _ := redacted(t, notes(rapid.SliceOfN(texts, 1, 6).Draw(t, "notes")...), "first-secret")
		log, _ = redacted(t, log, "second-secret")
		var stored []events.Record
		for _, record := range log {
			if lost := rapid.IntRange(0, 3).Draw(t, "lost") == 3; !lost {
				stored = append(stored, record)
			}
		}
		repaired, _ := rebuild(t, rewrite.Source{Acknowledged: log[len(log)-1].Head()}, stored)
		if err := check(repaired); err != nil {
			t.Fatal(err)
		}
		for _, kept := range stored {
			if now := repaired[kept.Seq-1]; now.Command != kept.Command {
				t.Fatalf("event %d was lost by the repair", kept.Seq)
			}
		}
	})
}

func TestARepairDoesNotVouchForAForgedEvent(t *testing.T) {
	log := notes("true", "also true")
	log[1] = forged(log[1])
	repaired, result := rebuild(t, rewrite.Source{Acknowledged: log[2].Head()}, log)
	if err := check(repaired); err != nil || result.Loss.LostEvents != 1 ||
		strings.Contains(string(exportOf(repaired)), "forged") {
		t.Errorf("%v in\n%s", err, exportOf(repaired))
	}
}
