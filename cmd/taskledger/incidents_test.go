package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

// TestIncidents stages each kind for real. Its scripts have two more commands:
//
//	conforms          each line of stdout is an event by docs/event.schema.json
//	mend KIND FLAGS   the only open incident is of that kind, and its command leaves none
func TestIncidents(t *testing.T) {
	t.Parallel()
	var schema jsonschema.Schema
	if err := json.Unmarshal(testbed.Must(os.ReadFile("../../docs/event.schema.json"))(t), &schema); err != nil {
		t.Fatal(err)
	}
	resolved := testbed.Must(schema.Resolve(nil))(t)
	testbed.Scripts(t, testscript.Params{Dir: "testdata/incidents", Cmds: testbed.ScriptCommands{
		"mend": mend,
		"conforms": func(ts *testscript.TestScript, neg bool, _ []string) {
			for line := range strings.Lines(ts.ReadFile("stdout")) {
				var event any
				ts.Check(json.Unmarshal([]byte(line), &event))
				if err := resolved.Validate(event); (err != nil) != neg {
					ts.Fatalf("%s: %v", line, err)
				}
			}
		},
	}})
}

func mend(ts *testscript.TestScript, _ bool, args []string) {
	open := func() []replay.Incident {
		var found replay.Findings
		ts.Check(ts.Exec("taskledger", append([]string{"incidents", "--open", "--json"}, args[1:]...)...))
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &found))
		return found.Incidents
	}
	before := open()
	if len(before) != 1 || string(before[0].Kind) != args[0] {
		ts.Fatalf("got %+v", before)
	}
	ts.Check(ts.Exec("sh", "-c", before[0].Command))
	if after := open(); len(after) > 0 {
		ts.Fatalf("%s left %+v", before[0].Command, after)
	}
}
