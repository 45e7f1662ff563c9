package engine

import (
	"errors"
	"maps"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// waitList holds one list's parked claims. A waiter is only ever told to
// try again, never handed a task: it may be gone, and the task would be stuck.
type waitList struct {
	waiters []waiter
	// promised holds the ready tasks for which a waiter was woken, and until
	// when, so that one task wakes one waiter.
	promised map[events.TaskID]events.Time
}

type waiter struct {
	call    *Call
	claim   commands.Claim
	refusal error
	until   events.Time
}

// park keeps a claim that found nothing and is willing to wait.
func (e *Engine) park(call *Call) bool {
	claim, ok := call.Command.(commands.Claim)
	if !ok || call.Wait <= 0 || !errors.Is(call.err, commands.NoneReady) {
		return false
	}
	waits := e.waiting[call.Env.List]
	if waits == nil {
		waits = &waitList{promised: map[events.TaskID]events.Time{}}
		e.waiting[call.Env.List] = waits
	}
	waits.waiters = append(waits.waiters, waiter{call, claim, call.err, e.clock().Add(call.Wait)})
	return true
}

func (e *Engine) wake() {
	if len(e.waiting) == 0 {
		return
	}
	ledger, now := e.Ledger(), e.clock()
	for name, waits := range e.waiting {
		waits.wake(ledger.State.List(name).At(now), now)
	}
}

func (r *waitList) wake(list *projections.List, now events.Time) {
	maps.DeleteFunc(r.promised, func(id events.TaskID, until events.Time) bool {
		return until <= now || until.Sub(now) > promiseFor || !list.Task(id).Ready(now)
	})
	promised := func(id events.TaskID) bool { return r.promised[id] != 0 }
	// The newest waiter is the likeliest to be there still.
	for i := len(r.waiters) - 1; i >= 0 && list.Counts().Ready > len(r.promised); i-- {
		w := r.waiters[i]
		w.call.Env.Now = now
		if task := w.claim.Next(list, w.call.Env, promised); task != nil {
			r.promised[task.ID] = now.Add(promiseFor)
			r.waiters = slices.Delete(r.waiters, i, i+1)
			w.call.Done(nil, w.refusal)
		}
	}
}

// dismiss answers the waiters whose time is up.
func (e *Engine) dismiss(now events.Time) {
	for name, waits := range e.waiting {
		waits.waiters = slices.DeleteFunc(waits.waiters, func(w waiter) bool {
			// A wait that seems longer than it was asked to be has seen the clock set back.
			over := w.until <= now || w.until.Sub(now) > w.call.Wait+stallAfter
			if over {
				w.call.Done(nil, w.refusal)
			}
			return over
		})
		if len(waits.waiters)+len(waits.promised) == 0 {
			delete(e.waiting, name)
		}
	}
}
