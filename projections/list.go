package projections

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// List holds tasks and the graph between them. Its indexes are kept up as
// events apply, so that no command's cost depends on its size.
type List struct {
	Header

	tasks    tasks
	external btree.Map[string, events.TaskID] // zero for an ID that several tasks have
	marks    btree.Map[string, string]
	graph    graph
	queue    queue
	runs     runs
	columns  columns
	byStatus pairs
	byOwner  names
	byLabel  names
	counts   [Deleted + 1]int
	epoch    *byte
}

// Header is the part of a list that is not about any one task.
type Header struct {
	Name     string
	Since    uint64        // the seq of the list's first event
	Version  uint64        // the seq of its last
	Changed  uint64        // the seq of its last that is no checkpoint
	Time     events.Time   // the moment for which its ready queue holds
	LastTask events.TaskID // the highest ID issued or reserved
	LastRun  events.RunID
	Bursts   []Burst
	// Unended holds the commands that made tasks, and whose last event has not come.
	Unended []Unended
}

func newList(name string) *List {
	return &List{Header: Header{Name: name}, queue: newQueue()}
}

func (l *List) fork() *List {
	fork := *l
	fork.tasks, fork.external, fork.marks = l.tasks.fork(), forkMap(l.external), forkMap(l.marks)
	fork.graph, fork.queue, fork.runs = l.graph.fork(), l.queue.fork(), l.runs.fork()
	fork.byStatus, fork.byOwner, fork.byLabel = l.byStatus.fork(), l.byOwner.fork(), l.byLabel.fork()
	fork.columns = l.columns.fork()
	return &fork
}

// Task returns the task with that ID, deleted or not, or nil.
func (l *List) Task(id events.TaskID) *Task { return l.tasks.get(id) }

// Find returns the task that ref names, deleted or not, or nil. An external ID
// that several tasks have names none.
func (l *List) Find(ref Ref) *Task {
	text := strings.TrimSpace(string(ref))
	if id, ok := events.ParseTaskID(text); ok {
		return l.Task(id)
	}
	id, _ := l.external.Get(strings.TrimPrefix(text, "ext:"))
	return l.Task(id)
}

// Sharing lists the tasks that have ref as their external ID, if there are several.
func (l *List) Sharing(ref Ref) (ids []events.TaskID) {
	external := strings.TrimPrefix(strings.TrimSpace(string(ref)), "ext:")
	if id, known := l.external.Get(external); !known || id != 0 {
		return nil
	}
	for task := range l.Tasks() {
		if task.ExternalID == external {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

// Tasks yields every task by ID, deleted ones too.
func (l *List) Tasks() iter.Seq[*Task] { return l.tasksAfter(0) }

func (l *List) tasksAfter(id events.TaskID) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for task, packed := range l.tasks.from(id) {
			if task == nil {
				task = unpack(packed)
			}
			if task.ID != id && !yield(task) {
				return
			}
		}
	}
}

// WithStatus yields the tasks of one status, by ID.
func (l *List) WithStatus(status Status) iter.Seq[*Task] {
	return l.lookup(l.byStatus.of(uint32(status)))
}

// interruptedGroup files the interrupted tasks beside the statuses.
const interruptedGroup = uint32(Deleted) + 1

// Interrupted yields the tasks whose last claim was cut short, by ID.
func (l *List) Interrupted() iter.Seq[*Task] { return l.lookup(l.byStatus.of(interruptedGroup)) }

// OwnedBy yields an agent's tasks of one status, by ID.
func (l *List) OwnedBy(owner string, status Status) iter.Seq[*Task] {
	return l.lookup(l.byOwner.of(owner, uint32(status), 0))
}

func (l *List) lookup(ids iter.Seq[events.TaskID]) iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for id := range ids {
			if !yield(l.Task(id)) {
				return
			}
		}
	}
}

// Showing returns a list for viewing only, in which the given earlier forms of
// tasks stand in for the current ones. The graph stays as it is.
func (l *List) Showing(earlier []*Task) *List {
	fork := l.fork()
	for _, task := range earlier {
		shown, current := *task, l.Task(task.ID)
		shown.OpenBlockers, shown.OpenChildren, shown.Gated = current.OpenBlockers, current.OpenChildren, current.Gated
		shown.edit().Wake = shown.NotBefore
		fork.tasks.set(&shown, "")
	}
	return fork
}

// apply returns the event's task, if it has one, as it was before and after.
func (l *List) apply(e *events.Event) (before, after *Task) {
	l.Version = e.Seq
	if e.Type != events.TaskCheckpointed {
		l.Changed = e.Seq
	}
	l.moveTo(e.StoredAt())
	l.noteBurst(e)
	l.followCommand(e)
	l.applyRun(e)
	switch data := e.Data.(type) {
	case *events.Reserved:
		l.LastTask, l.LastRun = max(l.LastTask, data.Task), max(l.LastRun, data.Run)
	case *events.Marked:
		l.applyMarked(data)
	}

	before = l.Task(e.Task)
	if _, creates := e.Data.(*events.Created); e.Task == 0 || creates != (before == nil) {
		return before, before
	}
	l.LastTask, after = max(l.LastTask, e.Task), before.After(e)
	l.relink(before, after, e.Data)
	return before, after
}

// put stores a new form of a task and brings the indexes up to date.
func (l *List) put(task *Task) { l.reindex(l.tasks.set(task, ""), task) }

// reindex files a task anew, given its form before, if it had one.
func (l *List) reindex(before, task *Task) {
	existed := before != nil
	if !existed {
		before = &Task{Details: noDetails}
		if task.ExternalID != "" {
			if _, shared := l.external.Set(task.ExternalID, task.ID); shared {
				l.external.Set(task.ExternalID, 0)
			}
		}
	}
	l.columns.move(before, task)
	if before.traced() != task.traced() {
		l.byStatus.put(pair(tracedGroup, task.ID), task.traced())
	}
	relabelled := !slices.Equal(before.Labels, task.Labels)
	if before.Status != task.Status || before.Owner != task.Owner || before.Interrupted != task.Interrupted ||
		relabelled {
		if existed {
			l.file(before, false)
		}
		l.file(task, true)
	}
	if before.readyOnWaking() != task.readyOnWaking() || before.Wake != task.Wake ||
		before.Priority != task.Priority || before.Owner != task.Owner || relabelled {
		l.queue.put(before, l.Time, false)
		l.queue.put(task, l.Time, true)
	}
}

// file adds a task to the indexes that are sorted by status, or removes it.
func (l *List) file(task *Task, present bool) {
	key := pair(uint32(task.Status), task.ID)
	l.byStatus.put(key, present)
	if task.Interrupted {
		l.byStatus.put(pair(interruptedGroup, task.ID), present)
	}
	if task.Owner != "" {
		l.byOwner.put(task.Owner, key, present)
	}
	for _, label := range task.Labels {
		l.byLabel.put(label, key, present)
	}
	if present {
		l.counts[task.Status]++
	} else {
		l.counts[task.Status]--
	}
}

// Counts sums up a list. Ready and Blocked together are Pending, and Total
// leaves out Deleted.
type Counts struct {
	Total      int `json:"total"`
	Pending    int `json:"pending"`
	Ready      int `json:"ready"`
	Blocked    int `json:"blocked"`
	InProgress int `json:"inProgress"`
	Completed  int `json:"completed"`
	Deleted    int `json:"deleted"`
}

// Plus sums up two lists.
func (c Counts) Plus(o Counts) Counts {
	return Counts{
		Total: c.Total + o.Total, Pending: c.Pending + o.Pending, Ready: c.Ready + o.Ready,
		Blocked: c.Blocked + o.Blocked, InProgress: c.InProgress + o.InProgress,
		Completed: c.Completed + o.Completed, Deleted: c.Deleted + o.Deleted,
	}
}

// Counts sums up the list as of its Time; see At.
func (l *List) Counts() Counts {
	ready := l.queue.all.set.Len()
	return Counts{
		Total:   l.tasks.len() - l.counts[Deleted],
		Pending: l.counts[Pending], Ready: ready, Blocked: l.counts[Pending] - ready,
		InProgress: l.counts[InProgress], Completed: l.counts[Completed], Deleted: l.counts[Deleted],
	}
}
