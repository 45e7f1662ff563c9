package projections

import (
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/field"
)

// Task is one task's own state. It is shared between states: never change one.
// Its edges are kept by its List, and View joins the two.
type Task struct {
	ID          events.TaskID
	Parent      events.TaskID
	Subject     string
	Description string
	Owner       string
	Result      string
	Version     uint64 // the seq of the last event about the task, checkpoints aside
	Token       uint64 // the seq of the claim that holds it, or that completed it
	CreatedAt   events.Time
	UpdatedAt   events.Time
	Claim       *Claim // set while in progress
	notes       *notes

	OpenBlockers int32
	OpenChildren int32
	Status       Status
	Priority     int8
	Held         bool
	// Interrupted says that the last claim was cut short, and that the
	// half-done work lies with Owner.
	Interrupted bool
	// Gated says that an ancestor is held or waits for an outside blocker.
	Gated bool
	// Gates says the same to this task's descendants.
	Gates bool
	// Arriving says that an import has yet to bring the task's edges and status.
	Arriving bool

	// Details is never nil. Tasks that have none share one, which keeps a
	// million of them small.
	*Details
}

// Details are the fields that many tasks leave empty.
type Details struct {
	ActiveForm string
	Labels     []string
	// MetadataJSON is a compact object with sorted keys, or empty.
	MetadataJSON string
	ExternalID   string
	Requires     string
	// Session is the MCP connection that created the task and may still add
	// its edges. Assigner is the one that gave it its owner.
	Session, Assigner string
	NotBefore         events.Time
	Wake              events.Time // the latest NotBefore of the task and its ancestors
	RedoOf            events.TaskID
	Failures          int32 // attempts that failed or expired since the last unhold
	// LeftAt is where the work of an interrupted task lies.
	LeftAt   *events.Origin
	Attempts Attempts
	// Work is what a worker last saved. On a completed task it is what completed it.
	Work       *events.Work
	Submission *Submission
	// WorkSeq is the event that gave Work.
	WorkSeq     uint64
	Checkpoints Checkpoints
}

var noDetails = new(Details)

// Texts points to the plain text fields, for code that treats them all alike.
func (d *Details) Texts() field.Values { return [...]*string{&d.ActiveForm} }

// Claim describes the hold that an agent has on a task in progress.
type Claim struct {
	events.Claimed
	Actor   string
	User    string
	Session string
	Since   events.Time
	// Joined says that a model has made a tool call under this worker's claim.
	Joined bool
}

// Handed reports whether the claim came by a handover or an import. No process
// made it for itself, so it belongs to whoever has its owner's name.
func (c *Claim) Handed() bool { return c.Origin == nil && c.Lease == 0 }

// Metadata decodes the task's metadata into a new map.
func (t *Task) Metadata() events.Metadata {
	metadata := events.Metadata{}
	if t.MetadataJSON != "" {
		_ = json.Unmarshal([]byte(t.MetadataJSON), &metadata) // merge wrote it
	}
	return metadata
}

// After returns the task as e leaves it, given the task before e, which is nil
// for its creation. It covers the task's own fields and not the graph's.
func (t *Task) After(e *events.Event) *Task {
	next := Task{ID: e.Task, Details: noDetails}
	if t != nil {
		next = *t
	}
	if checkpoint, ok := e.Data.(*events.Checkpointed); ok {
		next.checkpoint(e, checkpoint)
		return &next
	}
	next.Version = e.Seq
	// What an import brings may be older than the last edit here.
	if e.OccurredAt == 0 || e.OccurredAt > next.UpdatedAt {
		next.UpdatedAt = e.When()
	}
	switch data := e.Data.(type) {
	case *events.Created:
		next.create(e, data)
	case *events.Updated:
		next.update(e, data)
	case *events.Claimed:
		next.claim(e, data)
	case *events.Released:
		next.release(e, data)
	case *events.Completed:
		next.complete(e, data)
	case *events.Joined, *events.Started, *events.Submitted, *events.Saved:
		next.applyWork(e)
	case *events.Reopened:
		next.Status, next.Token = Pending, 0
		next.Result = ""
	case *events.Deleted:
		next.Status, next.Claim, next.Interrupted, next.Held = Deleted, nil, false, false
		next.dropSubmission()
	case *events.Noted:
		note := Note{Time: e.When(), Actor: e.Actor, Text: data.Text}
		if data.Author != "" {
			note.Actor = data.Author
		}
		next.notes = &notes{note, next.notes, next.notes.len() + 1}
	}
	return &next
}

// edit gives a task that is being built its own copy of the details.
func (t *Task) edit() *Details {
	details := *t.Details
	t.Details = &details
	return t.Details
}

func (t *Task) create(e *events.Event, c *events.Created) {
	t.Status, t.CreatedAt = Pending, e.When()
	t.Subject, t.Description, t.Owner = c.Subject, c.Description, c.Owner
	t.Priority, t.Parent, t.Held = int8(c.Priority), c.Parent, c.Held
	details := Details{
		Labels: c.Labels, MetadataJSON: merge(nil, c.Metadata),
		ExternalID: c.ExternalID, Requires: c.Requires, NotBefore: c.NotBefore, RedoOf: c.RedoOf,
	}
	field.Copy(details.Texts(), field.OfCreated(c))
	if c.EdgesFollow {
		details.Session = e.Session
	}
	if c.Owner != "" {
		details.Assigner = e.Session
	}
	if !details.empty() {
		*t.edit() = details
	}
}

func (d *Details) empty() bool {
	for _, text := range d.Texts() {
		if *text != "" {
			return false
		}
	}
	return len(d.Labels)+len(d.MetadataJSON)+
		len(d.ExternalID)+len(d.Requires)+len(d.Session)+len(d.Assigner) == 0 &&
		d.NotBefore == 0 && d.Wake == 0 && d.RedoOf == 0 && d.Failures == 0 && d.LeftAt == nil &&
		d.Attempts == Attempts{} && d.Work == nil && d.Submission == nil && d.WorkSeq == 0 &&
		d.Checkpoints == Checkpoints{}
}

func (t *Task) update(e *events.Event, u *events.Updated) {
	details := t.edit()
	set(&t.Subject, u.Subject)
	set(&t.Description, u.Description)
	set(&t.Parent, u.Parent)
	set(&t.Held, u.Held)
	for i, text := range field.OfUpdated(u) {
		set(details.Texts()[i], *text)
	}
	set(&details.Requires, u.Requires)
	set(&details.NotBefore, u.NotBefore)
	if u.Priority != nil {
		t.Priority = int8(*u.Priority)
	}
	if u.Owner != nil {
		t.Owner, t.Interrupted, details.Assigner = *u.Owner, false, e.Session
	}
	if u.Held != nil && !*u.Held {
		details.Failures, details.Attempts.Returns = 0, 0
	}
	if len(u.AddLabels)+len(u.RemoveLabels) > 0 {
		details.Labels = slices.DeleteFunc(slices.Concat(details.Labels, u.AddLabels), func(label string) bool {
			return slices.Contains(u.RemoveLabels, label)
		})
	}
	if len(u.Metadata) > 0 {
		details.MetadataJSON = merge(t.Metadata(), u.Metadata)
	}
	if details.empty() {
		t.Details = noDetails
	}
}

func set[T any](target, value *T) {
	if value != nil {
		*target = *value
	}
}

func merge(metadata, patch events.Metadata) string {
	if len(patch) == 0 {
		return ""
	}
	merged := metadata.Merge(patch)
	if len(merged) == 0 {
		return ""
	}
	text, _ := events.Marshal(merged) // the values came out of an event, so they are JSON
	return string(text)
}
