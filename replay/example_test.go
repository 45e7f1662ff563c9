package replay_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// A projection of your own: how many claims each agent made, and let expire.
func ExampleScan() {
	export, err := os.Open("testdata/night.jsonl") // from `taskledger export`
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = export.Close() }()

	claimed, lost := map[string]int{}, map[string]int{}
	err = replay.Scan(export, func(record *events.Record) error {
		switch data := record.Data.(type) {
		case *events.Claimed:
			claimed[data.Owner]++
		case *events.Released:
			if data.Reason == events.ReasonExpired {
				lost[data.Owner]++
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err) // the export was cut off or altered
	}
	for _, agent := range slices.Sorted(maps.Keys(claimed)) {
		fmt.Printf("%s claimed %d and lost %d\n", agent, claimed[agent], lost[agent])
	}
	// Output:
	// ann claimed 2 and lost 0
	// bob claimed 1 and lost 1
}

// The server's own queries work on an export.
func ExampleOpen() {
	export, err := os.Open("testdata/night.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = export.Close() }()
	ledger, err := replay.Open(export)
	if err != nil {
		log.Fatal(err)
	}

	view := replay.View{Ledger: ledger, ListName: "default", Clock: projections.Clock{Now: ledger.Time()}}
	findings, err := replay.Incidents{}.Answer(context.Background(), view)
	if err != nil {
		log.Fatal(err)
	}
	for _, incident := range findings.Incidents {
		fmt.Println(incident.Kind, incident.Task, "at event", incident.Seq)
	}
	// Output: abandoned task_001 at event 5
}
