package api_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// A pool holds values in JSON: those that usually work, and those at or past some bound.
type pool struct{ usual, extreme []string }

func texts(words string) (values []string) {
	for word := range strings.SplitSeq(words, "|") {
		values = append(values, `"`+word+`"`)
	}
	return values
}

var (
	times = pool{
		texts("2027-01-02T10:00:30Z|2027-01-02T11:00:00+01:00|2026-06-01T00:00:00Z"),
		texts("9999-12-31T23:59:59-05:00|9999-12-31T23:59:59.999999Z|0000-01-01T00:00:00+05:00|" +
			"0001-01-01T00:00:00Z|1969-12-31T23:59:59Z|2262-04-12T00:00:00Z|10000-01-01T04:59:59.000000Z"),
	}
	durations = pool{texts("1s|1m|2h"), texts("1ns|36500d|876000h|2562047h|-1s|1e300d|NaNd")}
	moments   = pool{append(times.usual, durations.usual...), append(times.extreme, durations.extreme...)}
	ids       = pool{texts("1|2|3|4|5|6"), texts("|0|4294967295|4294967296|ext:a")}
	numbers   = pool{
		[]string{"0", "1", "2", "3"},
		[]string{"-1", "127", "4294967295", "9223372036854775807", "-9223372036854775808", "1e308"},
	}
	words = pool{
		texts("a|b|c|ann|bob"),
		texts(`| |\u0000|\ud800|\u2028|two\nlines|question|taskledger|` + strings.Repeat("é", 600)),
	}
	commit = pool{texts(strings.Repeat("a", 40) + "|" + strings.Repeat("b", 40)), words.extreme}
	values = pool{
		[]string{"1", `"x"`, "null", `{"a": [1]}`},
		[]string{"1e999", `"\ud800"`, strings.Repeat("[", 31) + strings.Repeat("]", 31), strings.Repeat("[", 9999)},
	}
)

var poolOfType = map[reflect.Type]pool{
	reflect.TypeFor[events.Time]():        times,
	reflect.TypeFor[events.Duration]():    durations,
	reflect.TypeFor[commands.When]():      moments,
	reflect.TypeFor[replay.Point]():       {append(numbers.usual, moments.usual...), moments.extreme},
	reflect.TypeFor[projections.Ref]():    ids,
	reflect.TypeFor[events.TaskID]():      ids,
	reflect.TypeFor[events.RunID]():       {texts("1|2"), ids.extreme},
	reflect.TypeFor[json.RawMessage]():    values,
	reflect.TypeFor[projections.Status](): {texts("pending|in_progress|completed|deleted"), words.extreme},
	reflect.TypeFor[events.Reason]():      {texts("released|failed|disconnected|outage"), texts("expired")},
}

var poolOfField = map[string]pool{
	"cron":   {texts("@every 1s|* * * * *|0 9 */2 * 1-7/2"), texts("@every 36500d|0 0 29 2 *|0 0 31 2 *")},
	"zone":   {texts("UTC|Europe/Berlin"), texts("Local|../x")},
	"ref":    {texts(events.CheckpointRefs + "a"), words.extreme},
	"source": {texts("beads:a"), words.extreme},
	"base":   commit, "commit": commit, "onto": commit, "tree": commit,
}

var usuallyGiven = []string{"key", "status", "isolated", "claim", "task", "run", "reserve"}

// arguments makes up the JSON of any request from its Go type.
type arguments struct {
	*rand.Rand
	// task and run, if set, are what most IDs and tokens name, so that requests build on one another.
	task *projections.Task
	run  *projections.Run
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (a arguments) from(p pool) string {
	if a.IntN(12) == 0 {
		return pick(a.Rand, p.extreme)
	}
	return pick(a.Rand, p.usual)
}

func (a arguments) value(t reflect.Type, field string) string {
	if a.IntN(4) > 0 {
		switch {
		case a.run != nil && (field == "run" || field == "id" && a.IntN(8) == 0):
			return `"` + a.run.ID.String() + `"`
		case a.task != nil && (field == "id" || field == "task"):
			return `"` + a.task.ID.String() + `"`
		case a.task != nil && t.Kind() == reflect.Uint64:
			return strconv.FormatUint(a.task.Token, 10)
		}
	}
	if p, ok := poolOfType[t]; ok {
		return a.from(p)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return a.value(t.Elem(), field)
	case reflect.Struct:
		return "{" + strings.Join(a.members(t), ",") + "}"
	case reflect.Map:
		return "{" + a.from(words) + ":" + a.value(t.Elem(), field) + "}"
	case reflect.Slice:
		items := make([]string, 1+a.IntN(3))
		for i := range items {
			items[i] = a.value(t.Elem(), field)
		}
		return "[" + strings.Join(items, ",") + "]"
	case reflect.Bool:
		return "true"
	case reflect.String:
		if p, ok := poolOfField[field]; ok {
			return a.from(p)
		}
		return a.from(words)
	}
	return a.from(numbers)
}

func (a arguments) members(t reflect.Type) (members []string) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch needed := options == "" || slices.Contains(usuallyGiven, name) && a.IntN(4) > 0; {
		case field.Anonymous && name == "":
			members = append(members, a.members(field.Type)...)
		case name != "" && name != "-" && (needed || a.IntN(5) == 0):
			members = append(members, `"`+name+`":`+a.value(field.Type, name))
		}
	}
	return members
}
