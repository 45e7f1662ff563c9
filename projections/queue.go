package projections

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/taskledger/taskledger/events"
)

// queue holds the ready tasks by priority and then ID.
type queue struct {
	all     pairs
	byOwner names // the unassigned ones are under ""
	byLabel names
	// timed holds the tasks that are ready from their Wake on. Those whose time has come stay
	// in it, since a clock can be set back.
	timed btree.BTreeG[sleeper]
}

type sleeper struct {
	wake events.Time
	id   events.TaskID
}

func newQueue() queue {
	less := func(a, b sleeper) bool { return a.wake < b.wake || a.wake == b.wake && a.id < b.id }
	return queue{timed: *btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

func (q queue) fork() queue {
	return queue{q.all.fork(), q.byOwner.fork(), q.byLabel.fork(), *q.timed.Copy()}
}

func rank(task *Task) uint64 { return pair(uint32(task.Priority), task.ID) }

// put adds a task where it belongs at now, if anywhere, or removes it.
func (q *queue) put(task *Task, now events.Time, present bool) {
	if !task.readyOnWaking() {
		return
	}
	if task.Wake != 0 && present {
		q.timed.Set(sleeper{task.Wake, task.ID})
	} else if task.Wake != 0 {
		q.timed.Delete(sleeper{task.Wake, task.ID})
	}
	if task.Wake <= now {
		q.setReady(task, present)
	}
}

func (q *queue) setReady(task *Task, ready bool) {
	q.all.put(rank(task), ready)
	q.byOwner.put(task.Owner, rank(task), ready)
	for _, label := range task.Labels {
		q.byLabel.put(label, rank(task), ready)
	}
}

// waking yields the tasks whose time comes after one moment, and by another, soonest first.
func (q *queue) waking(after, by events.Time) iter.Seq[events.TaskID] {
	return func(yield func(events.TaskID) bool) {
		q.timed.Ascend(sleeper{wake: after + 1}, func(s sleeper) bool { return s.wake <= by && yield(s.id) })
	}
}

// NextWake is when time alone will next make a task ready, or zero for never.
func (l *List) NextWake() events.Time {
	for id := range l.queue.waking(l.Time, math.MaxInt64) {
		return l.Task(id).Wake
	}
	return 0
}

// turning yields the tasks that are ready at only one of now and the list's Time.
func (l *List) turning(now events.Time) iter.Seq[events.TaskID] {
	return l.queue.waking(min(l.Time, now), max(l.Time, now))
}

// moveTo makes the ready queue hold for now, which may be earlier than before.
func (l *List) moveTo(now events.Time) {
	for id := range l.turning(now) {
		l.queue.setReady(l.Task(id), now > l.Time)
	}
	l.Time = now
}

// At returns the list with the tasks whose time has come by now in its ready
// queue. It leaves l as it is.
func (l *List) At(now events.Time) *List {
	for range l.turning(now) {
		fork := l.fork()
		fork.moveTo(now)
		return fork
	}
	return l
}

// Ready yields the ready tasks in ready order, as of the list's Time.
func (l *List) Ready() iter.Seq[*Task] { return l.lookup(l.queue.all.between(0, math.MaxUint64)) }

// ReadyFor yields, in ready order, the ready tasks that are assigned to owner,
// or to nobody if it is "", and that have the label, if one is given.
func (l *List) ReadyFor(owner, label string) iter.Seq[*Task] {
	ids := l.queue.byOwner.from(owner, 0)
	if owner == "" && label != "" {
		ids = l.queue.byLabel.from(label, 0)
	}
	return func(yield func(*Task) bool) {
		for task := range l.lookup(ids) {
			if task.Owner == owner && (label == "" || slices.Contains(task.Labels, label)) && !yield(task) {
				return
			}
		}
	}
}

// EdgeDelay is how long after a session's last create or edge call its new
// tasks are kept from other sessions: models add the edges afterwards.
const EdgeDelay = 30 * time.Second

// Burst is a session's run of create and edge calls, with no pause as long as
// EdgeDelay.
type Burst struct {
	Session string
	First   events.TaskID
	Until   events.Time
}

// lasts is false for a burst that a clock which ran ahead has dated far off.
func (b Burst) lasts(now events.Time) bool { return now < b.Until && b.Until.Sub(now) < 2*EdgeDelay }

func (l *List) noteBurst(e *events.Event) {
	opens := false
	switch data := e.Data.(type) {
	case *events.Created:
		opens = data.EdgesFollow
	case *events.Linked, *events.Unlinked:
	default:
		return
	}
	if e.Session == "" {
		return
	}
	now := e.StoredAt()
	bursts := slices.DeleteFunc(slices.Clone(l.Bursts), func(b Burst) bool { return !b.lasts(now) })
	if i := slices.IndexFunc(bursts, func(b Burst) bool { return b.Session == e.Session }); i >= 0 {
		bursts[i].Until = now.Add(EdgeDelay)
	} else if opens {
		bursts = append(bursts, Burst{Session: e.Session, First: e.Task, Until: now.Add(EdgeDelay)})
	}
	l.Bursts = bursts
}

// AwaitsEdges reports whether the session that made the task may still be
// adding its dependencies.
func (l *List) AwaitsEdges(task *Task, now events.Time) bool {
	return task.Session != "" && slices.ContainsFunc(l.Bursts, func(b Burst) bool {
		return b.Session == task.Session && b.First <= task.ID && b.lasts(now)
	})
}
