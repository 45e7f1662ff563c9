package commands

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Import records what an outside source says about its tasks, even where the
// rules would refuse it. A value changes only if the source has changed it and
// the ledger has not, so repeating an Import appends nothing.
type Import struct {
	// Source names where the items come from. Their keys are unique within it.
	Source string `json:"source"`
	// Version stands for the content of the file. It is kept, for Source to tell,
	// if the command records anything else.
	Version string `json:"version,omitempty"`
	Items   []Item `json:"items"`
}

// Item is what a source says about one task. A nil field says nothing.
type Item struct {
	// Key is the task's name in the source. An unknown key makes a task.
	Key        string `json:"key,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	// Number is the ID that the task would like, in a list that its source began.
	Number events.TaskID `json:"number,omitempty"`
	// New makes a task even if the key is known: the source's IDs started again.
	New bool `json:"new,omitempty"`
	// Unfinished says that a later item completes this one. A task that changes
	// is not ready until then, and its status and owner wait for that item.
	Unfinished bool `json:"unfinished,omitempty"`

	// Call and Step place the item in a tool call. Each step counts once.
	Call string `json:"call,omitempty"`
	Step int    `json:"step,omitempty"`
	// At is when the source changed the task. Outside a call, an item is passed
	// over if a later one has been imported.
	At        events.Time `json:"at,omitempty"`
	CreatedAt events.Time `json:"createdAt,omitempty"`
	EndedAt   events.Time `json:"endedAt,omitempty"`

	Subject     *string         `json:"subject,omitempty"`
	Description *string         `json:"description,omitempty"`
	ActiveForm  *string         `json:"activeForm,omitempty"`
	Priority    *int            `json:"priority,omitempty"`
	Held        *bool           `json:"held,omitempty"`
	NotBefore   *events.Time    `json:"notBefore,omitempty"`
	Labels      []string        `json:"labels,omitempty"`
	Metadata    events.Metadata `json:"metadata,omitempty"`
	// Whole says that the source has no other labels, metadata or blockers than
	// Labels, Metadata and KeptBlockers.
	Whole        bool     `json:"whole,omitempty"`
	KeptBlockers []string `json:"keptBlockers,omitempty"`
	// Parent is a key, or "" for none. BlockedBy are keys to add.
	Parent    *string           `json:"parent,omitempty"`
	BlockedBy []string          `json:"blockedBy,omitempty"`
	Note      *projections.Note `json:"note,omitempty"`

	Status projections.Status `json:"status,omitempty"`
	Owner  *string            `json:"owner,omitempty"`
	Result string             `json:"result,omitempty"`
	// Release frees the task's claim, if it came from the source.
	Release bool `json:"release,omitempty"`

	// An item without a key is about the source's whole list. Reserve is the
	// highest number that it has issued.
	Reserve events.TaskID `json:"reserve,omitempty"`
	Rewrite *Rewrite      `json:"rewrite,omitempty"`
}

// Rewrite says that of the keys with a prefix, the source now has only these.
// The tasks of the others are deleted.
type Rewrite struct {
	Prefix string   `json:"prefix"`
	Keys   []string `json:"keys"`
}

// Imported is what came of an Import.
type Imported struct {
	Changed  []events.TaskID `json:"changed"`
	Warnings []string        `json:"warnings"`
	// Events counts what the command appended.
	Events int `json:"events"`
	// Partial says that the items did not fit one command. Send them again.
	Partial bool `json:"partial,omitempty"`
}

const (
	// importRoom is how many events and warnings a command may have before it
	// takes no further step. A step adds fewer than the rest of MaxEvents.
	importRoom = events.MaxEvents - 16
	// importMarkRoom does the same for the bytes of its marks, which share one event.
	importMarkRoom = 256 << 10
)

// importer decides one Import.
type importer struct {
	*Draft
	// before is the ledger as the command found it, and known its list there.
	before    *projections.State
	known     *projections.List
	source    string
	marked    events.Marked
	markBytes int
	// numbered says that the source began the list, so that its numbers are kept.
	numbered bool
	strays   func() []*projections.Task
	adopted  map[events.TaskID]bool
}

// Decide implements Command.
func (c Import) Decide(d *Draft) error {
	var check checker
	check.required("source", check.line("source", c.Source, events.MaxName))
	check.line("version", c.Version, events.MaxName)
	if check.err != nil {
		return check.err
	}
	im := &importer{Draft: d, before: d.State(), known: d.List(), source: c.Source}
	im.marked = events.Marked{Source: c.Source, Marks: map[string][]byte{}}
	im.strays, im.adopted = sync.OnceValue(im.findStrays), map[events.TaskID]bool{}
	numbering := cmp.Or(im.get(sourceKey(c.Source)), takesNumbers)
	if im.known.LastTask == 0 {
		numbering = keepsNumbers
	}
	im.numbered = numbering == keepsNumbers
	for i := range c.Items {
		item := d.maskedItem(c.Items[i])
		if im.full() {
			break
		}
		if done, _ := strconv.Atoi(im.get(callKey(c.Source, item.Call))); item.Call != "" && item.Step < done {
			continue
		}
		if err := im.take(item); err != nil {
			refusal := *AsError(err)
			refusal.Message = fmt.Sprintf("%.80q: %s", item.Key, refusal.Message)
			return &refusal
		}
		if item.Call != "" && !im.marked.Partial {
			im.set(callKey(c.Source, item.Call), strconv.Itoa(item.Step+1))
		}
	}
	if m := &im.marked; len(d.Events)+len(m.Marks)+len(m.Arriving)+len(m.Arrived) > 0 || m.Partial {
		im.set(sourceKey(c.Source), numbering)
		im.set(versionKey(c.Source), c.Version)
		d.Emit(0, m).OccurredAt = c.lastCall()
	}
	return nil
}

// lastCall dates a command that replays tool calls.
func (c Import) lastCall() events.Time {
	if last := &c.Items[len(c.Items)-1]; last.Call != "" {
		return last.At
	}
	return 0
}

// full reports whether the command must end here, and records that it did.
func (im *importer) full() bool {
	im.marked.Partial = len(im.Events)+len(im.marked.Warnings) >= importRoom || im.markBytes >= importMarkRoom
	return im.marked.Partial
}

// keeps reports whether a source's number becomes the list's latest ID. Half of all IDs stay
// free, so that no import can use them up.
func (im *importer) keeps(number events.TaskID) bool {
	return im.numbered && number > im.List().LastTask && number <= math.MaxInt32
}

func (im *importer) take(item *Item) error {
	if item.Key != "" {
		return im.merge(item)
	}
	if im.keeps(item.Reserve) {
		im.Emit(0, &events.Reserved{Task: item.Reserve})
	}
	if item.Rewrite != nil {
		im.rewrite(item.Rewrite, item.At)
	}
	return nil
}

func (im *importer) rewrite(rewrite *Rewrite, at events.Time) {
	kept := make(map[string]bool, len(rewrite.Keys))
	for _, key := range rewrite.Keys {
		kept[key] = true
	}
	var gone []string
	for _, key := range im.keys(rewrite.Prefix) {
		if !kept[key] {
			gone = append(gone, key)
		}
	}
	slices.SortFunc(gone, func(a, b string) int { return cmp.Compare(im.find(a), im.find(b)) })
	for _, key := range gone {
		if im.full() {
			return
		}
		m := im.open(&Item{Key: key, At: at})
		switch task := m.task(); {
		case task == nil || task.Status == projections.Deleted:
		case m.statusIsLedgers() && task.Status != projections.Pending:
			m.warn("it is gone from the source, but is %s here; it stays", task.Status)
		default:
			m.emit(&events.Deleted{Dropped: task.Status.Open()}, at)
		}
		im.set(taskKey(im.source, key), "")
	}
}

// emitAcyclic emits an event unless it would make its task wait for itself.
// Otherwise it returns that path.
func (im *importer) emitAcyclic(id events.TaskID, data events.Data, at events.Time) []events.TaskID {
	im.Emit(id, data).OccurredAt = at
	path := im.List().Cycle(id)
	if path != nil {
		im.Events, im.state, im.forked = im.Events[:len(im.Events)-1], im.before, false
	}
	return path
}

// Reply names the tasks that changed, and what needs a look.
func (c Import) Reply(o Outcome) (Imported, error) {
	imported := Imported{Events: len(o.Events)}
	for _, e := range o.Events {
		if marked, ok := e.Data.(*events.Marked); ok {
			imported.Changed = append(imported.Changed, marked.Arrived...)
			imported.Warnings, imported.Partial = slices.Clone(marked.Warnings), marked.Partial
		} else if e.Task != 0 {
			imported.Changed = append(imported.Changed, e.Task)
		}
	}
	slices.Sort(imported.Changed)
	imported.Changed = slices.Compact(imported.Changed)
	for i := 0; i < len(c.Items) && !imported.Partial; i++ {
		imported.Warnings = append(imported.Warnings, c.passedOver(o.List, &c.Items[i])...)
	}
	return imported, nil
}

// passedOver warns of what a snapshot's item could not bring. That leaves no
// event, so that it can still arrive with a later file.
func (c Import) passedOver(list *projections.List, item *Item) (warnings []string) {
	m := readMark(list.Mark(taskKey(c.Source, item.Key)))
	if item.Call != "" || list.Task(m.id) == nil {
		return nil
	}
	if m.outdates(item) {
		return []string{about(list.Task(m.id), "the file is older than one already imported; the task stays as it is")}
	}
	for _, key := range item.BlockedBy {
		if list.Mark(taskKey(c.Source, key)) == "" {
			warnings = append(warnings, about(list.Task(m.id), missingBlocker, key))
		}
	}
	if parent := item.Parent; parent != nil && *parent != "" && list.Mark(taskKey(c.Source, *parent)) == "" {
		warnings = append(warnings, about(list.Task(m.id), "its parent %.80q is missing, so it has none", *parent))
	}
	return warnings
}

const missingBlocker = "its blocker %.80q is missing, so that edge is left out"

// about words a warning, with the task's name here and at its source.
func about(task *projections.Task, format string, args ...any) string {
	return fmt.Sprintf("%s (%.40s): ", task.ID, cmp.Or(task.ExternalID, task.Subject)) + fmt.Sprintf(format, args...)
}
