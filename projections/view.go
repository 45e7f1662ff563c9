package projections

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/field"
)

// Clock is what a view needs beyond events.
type Clock struct {
	Now events.Time
	// LeaseExpires gives the end of a claim's lease, which heartbeats move
	// without an event. It is nil where no writer runs.
	LeaseExpires func(token uint64) events.Time
	// Sightings gives the callers that the writer has heard from, reads included.
	// It is nil where no writer runs.
	Sightings func() []Sighting
	// Silent reports whether an MCP connection has stopped calling. It is nil where no writer runs.
	Silent func(name, session string) bool
}

// Row is a task as a list shows it: all of View but the long texts.
type Row struct {
	ID         events.TaskID   `json:"id"`
	List       string          `json:"list"`
	Subject    string          `json:"subject"`
	ActiveForm string          `json:"activeForm"`
	Status     Status          `json:"status"`
	Owner      string          `json:"owner"`
	Priority   int             `json:"priority"` // 0 is first
	Labels     []string        `json:"labels"`
	Parent     events.TaskID   `json:"parent"`
	Children   []events.TaskID `json:"children"`
	BlockedBy  []events.TaskID `json:"blockedBy"`
	Blocks     []events.TaskID `json:"blocks"`
	WaitingOn  []events.TaskID `json:"waitingOn"`
	Ready      bool            `json:"ready"`
	Held       bool            `json:"held"`
	Version    uint64          `json:"version"`
	CreatedAt  events.Time     `json:"createdAt"`
	UpdatedAt  events.Time     `json:"updatedAt"`

	// Claim is the token of the claim in progress.
	Claim        uint64         `json:"claim,omitempty"`
	ClaimedAt    events.Time    `json:"claimedAt,omitempty"`
	LeaseExpires events.Time    `json:"leaseExpires,omitempty"`
	Origin       *events.Origin `json:"origin,omitempty"`
	Interrupted  bool           `json:"interrupted,omitempty"`
	// Arriving says that the import which brings the task has not finished.
	Arriving bool `json:"arriving,omitempty"`
	// PausedBy is the hold or delay of an ancestor, if the task has none of its own.
	PausedBy *Pause `json:"pausedBy,omitempty"`
	// Failures counts the attempts that failed or expired since the last unhold.
	Failures   int           `json:"failures,omitempty"`
	ExternalID string        `json:"externalId,omitempty"`
	Requires   string        `json:"requires,omitempty"`
	NotBefore  events.Time   `json:"notBefore,omitempty"`
	RedoOf     events.TaskID `json:"redoOf,omitempty"`
	// Submitted says that a worker has yet to check and land the task's work.
	Submitted bool `json:"submitted,omitempty"`
	// Work is what the task changed, once a worker has saved it.
	Work *events.Work `json:"work,omitempty"`
}

// View is a whole task as every interface shows it.
type View struct {
	Row
	Description string `json:"description"`
	// Metadata is always a JSON object.
	Metadata json.RawMessage `json:"metadata"`
	Notes    []Note          `json:"notes"`
	Result   string          `json:"result"`
}

// Texts points to the plain text fields, for code that treats them all alike.
func (r *Row) Texts() field.Values { return [...]*string{&r.ActiveForm} }

// Ref names the task in a request.
func (r Row) Ref() Ref { return Ref(r.ID.String()) }

// Title is the active form of a task in progress, if it has one, or its subject.
func (r Row) Title() string {
	if r.Status == InProgress && r.ActiveForm != "" {
		return r.ActiveForm
	}
	return r.Subject
}

// Row joins a task with its edges. Its slices may be shared: do not change them.
func (l *List) Row(task *Task, clock Clock) Row {
	row := Row{
		ID:          task.ID,
		List:        l.Name,
		Subject:     task.Subject,
		Status:      task.Status,
		Owner:       task.Owner,
		Priority:    int(task.Priority),
		Labels:      orEmpty(task.Labels),
		Parent:      task.Parent,
		Children:    liveIDs(l.Children(task.ID)),
		BlockedBy:   orEmpty(slices.Collect(l.graph.blockedBy.of(uint32(task.ID)))),
		Blocks:      orEmpty(slices.Collect(l.graph.blocks.of(uint32(task.ID)))),
		WaitingOn:   l.WaitingOn(task),
		Ready:       task.Ready(clock.Now),
		Held:        task.Held,
		Version:     task.Version,
		CreatedAt:   task.CreatedAt,
		UpdatedAt:   task.UpdatedAt,
		Interrupted: task.Interrupted,
		Arriving:    task.Arriving,
		Failures:    int(task.Failures),
		ExternalID:  task.ExternalID,
		Requires:    task.Requires,
		NotBefore:   task.NotBefore,
		RedoOf:      task.RedoOf,
		Submitted:   task.Submission != nil,
	}
	field.Copy(row.Texts(), task.Texts())
	if pause := l.Pause(task, clock.Now); task.Status.Open() && pause.Kind != "" && pause.Task != task.ID {
		row.PausedBy = new(pause)
	}
	if task.Status == Completed || task.HasSavedWork() {
		row.Work = task.Work
	}
	if claim := task.Claim; claim != nil {
		row.Claim, row.ClaimedAt, row.Origin = task.Token, claim.Since, claim.Origin
		if claim.Lease > 0 && clock.LeaseExpires != nil {
			row.LeaseExpires = clock.LeaseExpires(task.Token)
		}
	} else if task.Interrupted {
		row.Origin = task.LeftAt
	}
	return row
}

// View is Row with the task's texts.
func (l *List) View(task *Task, clock Clock) View {
	metadata := json.RawMessage("{}")
	if task.MetadataJSON != "" {
		metadata = json.RawMessage(task.MetadataJSON)
	}
	return View{
		Row: l.Row(task, clock), Description: task.Description,
		Metadata: metadata, Notes: task.Notes(), Result: task.Result,
	}
}

func liveIDs(tasks iter.Seq[*Task]) []events.TaskID {
	ids := []events.TaskID{}
	for task := range tasks {
		if task.Status != Deleted {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// orEmpty makes JSON show [] rather than null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
