package events

import (
	"fmt"
	"strings"
)

// The types of event that only an import appends.
var (
	ImportMarked = define[Marked]("import.marked")
	TaskReopened = define[Reopened]("task.reopened")
)

// Marked ends each command of an import. It records what the source said, so
// that the next import can tell the source's changes from the ledger's.
type Marked struct {
	Source string `json:"source"`
	// Marks are digests that only the import command reads. An empty one is
	// forgotten.
	Marks map[string][]byte `json:"marks,omitempty"`
	// Arriving tasks are not ready until they have Arrived, with all their edges.
	Arriving []TaskID `json:"arriving,omitempty"`
	Arrived  []TaskID `json:"arrived,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Partial says that the command was full before its last item.
	Partial bool `json:"partial,omitempty"`
}

func (m *Marked) String() string {
	format, _, _ := strings.Cut(m.Source, ":")
	text := "imported from " + format
	switch len(m.Warnings) {
	case 0:
		return text
	case 1:
		return text + ": " + m.Warnings[0]
	}
	return fmt.Sprintf("%s, with %d warnings", text, len(m.Warnings))
}

// Reopened makes a completed task pending, because its source did. Nothing but
// an import reopens a task.
type Reopened struct{}

func (*Reopened) String() string { return "reopened the task, as its source did" }

func (*Marked) Type() Type   { return ImportMarked }
func (*Reopened) Type() Type { return TaskReopened }
