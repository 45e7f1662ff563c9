package events_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/events"
)

func TestAnEventThatWouldNotReadBackIsNotSealed(t *testing.T) {
	deep := json.RawMessage(strings.Repeat("[", 100) + strings.Repeat("]", 100))
	for _, data := range []events.Data{
		&events.Created{NotBefore: 1 << 62},
		&events.Created{Metadata: events.Metadata{"a": deep}},
		&events.Claimed{Lease: -1},
	} {
		if record, err := events.Seal(events.Event{Data: data}, events.Head{}); err == nil {
			t.Errorf("sealed %s", record.Raw)
		}
	}
}

func TestTimesAreBounded(t *testing.T) {
	var moment events.Time
	for _, text := range []string{"9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+05:00"} {
		if err := moment.UnmarshalText([]byte(text)); !errors.Is(err, events.ErrTimeRange) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	// 0.1.0 stored those two like this.
	for text, want := range map[string]string{
		"10000-01-01T04:59:59.000000Z": "9999-12-31T23:59:59Z", "-0001-12-31T19:00:00.000000Z": "0000-01-01T00:00:00Z",
	} {
		if err := moment.UnmarshalText([]byte(text)); err != nil || moment.String() != want {
			t.Errorf("%s gave %s, %v", text, moment, err)
		}
		if since := moment.Sub(1); (since > 0) != (moment > 0) {
			t.Errorf("%s is %s after 1970", moment, since)
		}
	}
}

func FuzzNestsDeeper(f *testing.F) {
	f.Add([]byte(`{"a":["[[\"[",{"b":[]}],"c":{}}`), 3)
	f.Fuzz(func(t *testing.T, text []byte, limit int) {
		if !json.Valid(text) || limit < 0 {
			return
		}
		level, deepest := 0, 0
		tokens := json.NewDecoder(strings.NewReader(string(text)))
		tokens.UseNumber()
		for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
			switch token {
			case json.Delim('['), json.Delim('{'):
				level++
			case json.Delim(']'), json.Delim('}'):
				level--
			}
			deepest = max(deepest, level)
		}
		if events.NestsDeeper(text, limit) != (deepest > limit) {
			t.Fatalf("%s nests %d deep", text, deepest)
		}
	})
}
