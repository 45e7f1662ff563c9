package replay

import (
	"cmp"
	"math"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// clerk enters one event in its list's book. It sees the state just before the event.
type clerk struct {
	*book
	ledger *Ledger
	list   *projections.List
	e      *events.Event
	// task is nil if the event creates it, or is about none.
	task *projections.Task
}

// enter notes the incidents that an event shows, and settles those that it makes up for.
func (l *Ledger) enter(list *projections.List, task *projections.Task, e *events.Event) {
	lib := &l.library
	if e.Command != lib.command {
		lib.command, lib.commandStart = e.Command, e.Seq
	}
	k := clerk{book: lib.write(e.List), ledger: l, list: list, e: e, task: task}
	switch data := e.Data.(type) {
	case *events.Dismissed:
		lib.dismiss(e.Actor, data)
	case *events.Repaired:
		if data.LostEvents > 0 {
			// Nobody knows which lists the lost events were in.
			for older := range l.State.Lists() {
				lib.write(older.Name).add(e.Seq, EventsLost, clue{})
			}
		}
	case *events.Marked, *events.Fired:
		k.excuseCommand()
	case *events.Created:
		if task == nil && e.Task != 0 {
			k.created(data)
		}
	case *events.StopRequested:
		k.checkForce()
	case *events.Confirmed:
		k.heardFrom(data.Run)
	case *events.Ended:
		k.ended(data)
	default:
		if task != nil { // a repair may have lost its creation
			k.changed()
			k.checkForce()
		}
	}
}

func (k clerk) changed() {
	switch data := k.e.Data.(type) {
	case *events.Updated:
		k.updated(data)
	case *events.Claimed:
		k.claimed(data)
	case *events.Released:
		k.released(data)
	case *events.Completed:
		k.completed()
	case *events.Deleted:
		k.deleted(data)
	case *events.Linked:
		k.linked(data.Blocker)
	case *events.Unlinked:
		k.unlinked(data.Blocker)
	case *events.Reopened:
		k.settleOwn(OutOfOrder)
	case *events.Noted:
		if data.LostClaim != 0 {
			k.note(ClaimLost, clue{Settled: k.task.Status == projections.Completed})
		}
	}
}

// note adds a clue about the event's task, unless it names another.
func (k clerk) note(kind Kind, c clue) clueID {
	c.Task = cmp.Or(c.Task, k.e.Task)
	return k.add(k.e.Seq, kind, c)
}

// settleOwn settles the open incidents of some kinds that the event's task has.
func (k clerk) settleOwn(wanted ...Kind) {
	k.settleIf(func(c clue) bool { return c.Task == k.e.Task }, wanted...)
}

// settleIf looks at the open clues that name the event's task in any role.
func (k clerk) settleIf(mended func(clue) bool, wanted ...Kind) {
	for _, c := range k.about(k.e.Task, wanted...) {
		if mended(c) {
			k.settle(c)
		}
	}
}

func (k clerk) inThisCommand(seq uint64) bool { return seq >= k.ledger.library.commandStart }

func (k clerk) wasRedone() bool {
	_, redone := k.redos.Get(k.e.Task)
	return redone
}

func (k clerk) checkForce() {
	if forced(k.e.Data) && !k.mendsUnclaimed() && !k.mendsStalled() {
		k.note(Forced, clue{Settled: k.wasRedone()})
	}
}

// mendsUnclaimed reports whether the event takes an unstarted task from an absent agent, which loses no work.
func (k clerk) mendsUnclaimed() bool {
	if data, ok := k.e.Data.(*events.Updated); !ok || data.Owner == nil || k.task.Status != projections.Pending {
		return false
	}
	return k.e.StoredAt().Sub(k.ledger.State.Agent(k.task.Owner).LastSeen) >= DefaultStalledAfter
}

// mendsStalled reports whether the event releases a claim that had long been silent, which loses nothing new.
func (k clerk) mendsStalled() bool {
	return k.e.Type == events.TaskReleased && k.e.StoredAt().Sub(k.ledger.timeOf(k.task.Version)) >= DefaultStalledAfter
}

func forced(data events.Data) bool {
	switch data := data.(type) {
	case *events.Updated:
		return data.Forced
	case *events.Claimed:
		return data.Forced
	case *events.Released:
		return data.Forced
	case *events.Completed:
		return data.Forced
	case *events.Deleted:
		return data.Forced
	case *events.StopRequested:
		return data.Forced
	case *events.Unlinked:
		return data.Forced
	}
	return false
}

// excuseCommand takes back what looked like an agent's doing, now that the command
// proves to be an import or a schedule's tick.
func (k clerk) excuseCommand() {
	start := k.ledger.library.commandStart
	noted, _ := k.newest(math.MaxInt, seqRange{start, k.e.Seq})
	for _, c := range noted {
		if c.kind() == Duplicate || c.kind() == BlockerRemoved {
			k.withdraw(c)
		}
	}
	k.Done = k.Done[:k.doneBefore(start)]
}

func (k clerk) created(data *events.Created) {
	if data.RedoOf != 0 {
		k.redone(data.RedoOf)
	}
	// After a restart, 2 and 3 come again as well as 1. That is one incident.
	if data.Replaces >= k.restart && k.list.Task(data.Replaces) != nil {
		k.restart = k.e.Task
		k.note(Reset, clue{Other: data.Replaces})
	}
	k.checkNamesakes(data)
}

func (k clerk) redone(old events.TaskID) {
	k.redos.Set(old, k.e.Task)
	for _, c := range k.about(old, Forced, DeletedInProgress, Dropped, ProofChanged, OutOfOrder, BlockerRemoved) {
		if c.Task == old {
			k.settle(c)
		}
	}
	for _, c := range k.about(old, BlockerDeleted) {
		if c.Task != old {
			k.withdraw(c)
			c.Instead, c.Settled = k.e.Task, !k.list.Task(c.Task).Status.Open()
			k.put(c)
		}
	}
}

func (k clerk) updated(data *events.Updated) {
	k.checkEdit(data)
	k.checkRename(data)
	if data.Owner != nil {
		k.settleOwn(Interrupted)
	}
	switch {
	case data.Held == nil:
	case !*data.Held:
		k.settleOwn(Exhausted)
	case k.heldForReturns():
		k.withdrawFailures()
		k.note(Exhausted, clue{})
	}
}

// heldForReturns reports whether a hold is that of a worker whose command kept giving the task back.
func (k clerk) heldForReturns() bool {
	note, _ := k.task.LastNote()
	return k.inThisCommand(k.task.Version) && strings.HasPrefix(note.Text, commands.ReturnedPrefix)
}

func (k clerk) claimed(data *events.Claimed) {
	k.settleOwn(Abandoned, Exhausted, Interrupted)
	byWorker := data.Job != 0 || data.MaxAttempts != 0
	// A handover is a release and a claim in one command, and the work goes on.
	for _, c := range k.about(k.e.Task, Failed) {
		if k.inThisCommand(c.ID.seq()) && !byWorker {
			k.withdraw(c)
		}
	}
	k.checkOrder()
	// A worker takes whatever is ready, though it may run under the name of whoever freed it.
	k.checkRemovals(!byWorker)
}

// released gives the end of a claim one kind, the one that says most.
func (k clerk) released(data *events.Released) {
	k.settleOwn(OutOfOrder)
	c := clue{Run: cmp.Or(data.Run, k.failedRun())}
	// One who leaves a task to wait for something has not given up on it.
	gaveUp := data.Reason == events.ReasonReleased && !k.task.Held && !k.task.Waiting()
	switch {
	case data.Exhausted:
		k.withdrawFailures()
		k.note(Exhausted, c)
	case data.Reason == events.ReasonExpired:
		k.note(Abandoned, c)
	case data.Reason == events.ReasonDisconnected:
		k.note(Interrupted, c)
	case data.Why != "", c.Run != 0 && (gaveUp || data.Reason == events.ReasonFailed):
		k.withdrawFailures()
		k.note(Failed, c)
	}
}

// failedRun gives the last run of the claim that is ending, if it failed. A worker
// judges its own runs, and says so in the release.
func (k clerk) failedRun() events.RunID {
	for run := range k.list.RunsOf(k.e.Task) {
		if run.Seq < k.task.Token {
			break
		}
		if run.Attempt == 0 {
			if run.Status == events.Exited && !run.Passed() {
				return run.ID
			}
			break
		}
	}
	return 0
}

// withdrawFailures makes way for a task's latest failure, which stands for them all.
func (k clerk) withdrawFailures() {
	for _, c := range k.about(k.e.Task, Failed) {
		k.withdraw(c)
	}
}

func (k clerk) completed() {
	k.checkOrder()
	k.checkRemovals(true)
	k.settleOwn(ClaimLost, LostRun)
	k.settleIf(func(c clue) bool { return k.task.Token > c.ID.seq() }, Forced)
	k.finished()
	if !commands.IsQuestion(k.task) {
		k.Done = append(k.Done, completion{uint32(k.e.Seq), k.e.Task})
	}
}

func (k clerk) deleted(data *events.Deleted) {
	if k.task.Token == 0 {
		// A plan that is cleared away, task by task, releases no work.
		for _, c := range k.about(k.e.Task, BlockerDeleted) {
			if c.Task == k.e.Task {
				k.withdraw(c)
			}
		}
	}
	instead := k.standIn()
	k.settleIf(func(clue) bool { return true }, Duplicate)
	k.settleOwn(OutOfOrder, BlockerRemoved)
	k.finished()
	switch {
	case !k.task.Status.Open():
		return
	case data.Dropped:
		k.note(Dropped, clue{Settled: k.wasRedone()})
	case k.task.Status == projections.InProgress:
		k.note(DeletedInProgress, clue{Settled: k.wasRedone()})
	}
	k.checkDependents(instead)
}

// finished does what a completion and a deletion have in common.
func (k clerk) finished() {
	id := k.e.Task
	k.settleOwn(Abandoned, Exhausted, Failed, Interrupted)
	k.settleIf(func(c clue) bool { return c.Other == id }, BlockerRemoved)
	k.settleIf(func(c clue) bool { return c.Instead != 0 }, BlockerDeleted)
	k.settleIf(func(c clue) bool {
		return c.Other == id && k.list.Task(c.Task).Status == projections.InProgress
	}, OutOfOrder)
	k.makers.Delete(nameKey(k.task.Parent, k.task.Subject, id))
	k.edits.Delete(id)
	k.checkRemovals(false)
}

func (k clerk) ended(data *events.Ended) {
	if k.list.Run(data.Run) == nil {
		return
	}
	if data.Usage != nil {
		k.spend(k.e.Seq, data.Usage.CostUSD)
	}
	if data.Status != events.Lost {
		k.heardFrom(data.Run)
		return
	}
	k.note(LostRun, clue{Run: data.Run, Settled: k.task != nil && k.task.Status == projections.Completed})
}

func (k clerk) heardFrom(id events.RunID) {
	if run := k.list.Run(id); run != nil && run.Status == events.Lost {
		k.settleIf(func(c clue) bool { return c.Run == id }, LostRun)
	}
}
