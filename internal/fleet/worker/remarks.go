package worker

import (
	"fmt"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/replay"
)

// meanings holds what shells and signals mean by an exit code.
var meanings = map[int]string{
	126: "a program could not be run",
	127: "a program was not found",
	134: "it aborted",
	137: "it was killed, as for want of memory",
	139: "it crashed",
}

// remarksOn says what a worker saw of a run, for the note if it has failed. It quotes no
// output, which may hold secrets and would stay in the ledger for good. changed may be nil.
func remarksOn(end commands.EndRun, lasted time.Duration, changed *events.Work) string {
	var text string
	if meaning := meanings[end.ExitCode]; meaning != "" && !end.Stopped {
		text = "That code usually means that " + meaning + ". "
	}
	unit := time.Second
	if lasted < time.Second {
		unit = time.Millisecond
	}
	text += fmt.Sprint("It ran for ", lasted.Round(unit))
	if changed != nil && changed.Files > 0 {
		text += ", changed " + replay.DescribeChange(changed) + ","
	} else if changed != nil {
		text += ", changed no file,"
	}
	if end.OutputSize == 0 {
		return text + " and printed nothing."
	}
	return fmt.Sprintf("%s and printed %s, whose end `why` shows.", text, phrase.Count(int(end.OutputSize), "byte"))
}
