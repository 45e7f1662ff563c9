package commands

import (
	"errors"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// resultKept ends the message of a refusal whose result was not lost.
const resultKept = "; your result was kept as a note"

// keepingResult runs a completion. If that is refused for who sent it or for want of
// proof, its result becomes a note in its place: it may be the only record of the work.
func (d *Draft) keepingResult(task *projections.Task, result string, complete func() error) error {
	before := d.mark()
	err := complete()
	var check checker
	check.text("result", result)
	// A worker's command gets no second chance: its task waits, and runs anew.
	keep := errors.Is(err, NotOwner) || errors.Is(err, Unverified) || errors.Is(err, Blocked) && d.isWorkersTask(task)
	if result == "" || check.err != nil || !keep {
		return err
	}
	refused := AsError(err)
	refused.Message += resultKept
	if last, ok := task.LastNote(); ok && d.storedAs(result, last.Text) {
		return refused
	}
	*d = before
	d.Emit(task.ID, &events.Noted{
		Text:    result,
		Refusal: &events.Refusal{Code: string(refused.Code), Message: refused.Message, Hint: refused.Hint},
	})
	return nil // the reply is the refusal
}

// refusal gives the answer of a command that only kept a result, or nil for any other.
// It is told from the event, so that a retry is refused as well.
func (o Outcome) refusal(task *projections.Task) error {
	if len(o.Events) == 0 {
		return nil
	}
	switch note, ok := o.Events[0].Data.(*events.Noted); {
	case ok && note.LostClaim != 0:
		return errClaimLost(task, note.LostClaim, true)
	case ok && note.Refusal != nil:
		code := Code(note.Refusal.Code)
		return &Error{Code: code, Message: note.Refusal.Message, Hint: note.Refusal.Hint, Facts: o.factsOf(code, task)}
	}
	return nil
}

// factsOf gives the facts of a stored refusal. Only its words are stored, so these
// are of the task as it is now.
func (o Outcome) factsOf(code Code, task *projections.Task) *refusal.Facts {
	switch code {
	case NotOwner:
		return &refusal.Facts{Kind: refusal.OtherOwner, Task: task.ID, Holder: task.Owner}
	case Blocked:
		return AsError(errBlocked(o.List, task, o.Now)).Facts
	case Unverified:
		line := proofOf(task.Requires).line
		return &refusal.Facts{Kind: refusal.NoProof, Task: task.ID, List: o.List.Name, Command: line}
	}
	return nil
}
