// Package commands holds a ledger's rules. A command reads state and gives
// events or a refusal; it changes nothing itself.
//
// The package is pure: the time, the caller and its origin are handed in.
package commands

import (
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/projections"
)

// Command is a request to change a ledger.
type Command interface {
	// Decide emits the command's events into d, or refuses with an *Error.
	Decide(d *Draft) error
}

// Replier is a command whose caller gets an R.
type Replier[R any] interface {
	Command
	// Reply describes what came of the command, once it has been decided.
	Reply(o Outcome) (R, error)
}

// Env is the world as a command sees it.
type Env struct {
	Now     events.Time
	List    string
	Actor   string
	User    string
	Session string
	Origin  *events.Origin
	// Role is set if User is the name of the caller's token. Borrowed then says that Actor is the
	// name of another token.
	Role     Role
	Borrowed bool
	// Under is the claim of the worker whose command is calling, or nil.
	Under *WorkersClaim
	// AllowSecrets stores text as it is given, even if it has the shape of a credential.
	AllowSecrets bool
	// Zone finds a time zone by its IANA name, as time.LoadLocation does.
	Zone func(name string) (*time.Location, error)
}

// Decision is what a command asks of the writer. Its events lack their IDs and
// their place in the chain.
type Decision struct {
	Events []events.Event
	// Renewed holds the tokens of the leases that start a new term.
	Renewed []uint64
	// Masked names the kinds of credential that were taken out of the caller's text.
	Masked secrets.Kinds
}

// Decide runs a command against a state, which it leaves as it is.
func Decide(command Command, state *projections.State, env Env) (Decision, error) {
	if err := env.checkForce(command); err != nil {
		return Decision{}, err
	}
	d := &Draft{Env: env, state: state, base: state.Seq}
	if err := command.Decide(d); err != nil {
		return Decision{}, err
	}
	if d.refused != nil {
		return Decision{}, d.refused
	}
	if len(d.Events) > events.MaxEvents {
		return Decision{}, errTooManyEvents(len(d.Events))
	}
	return d.Decision, nil
}

// Draft collects the events of a command that is being decided.
type Draft struct {
	Env
	Decision

	state  *projections.State
	base   uint64
	forked bool
	// refused is why an event that was emitted must not be stored.
	refused error
}

// Emit adds an event about a task, or about none if id is zero, and masks its data. The caller may
// fill in the event's OccurredAt before it emits or reads again.
func (d *Draft) Emit(id events.TaskID, data events.Data) *events.Event {
	d.Events = append(d.Events, events.Event{Data: data, Envelope: events.Envelope{
		Seq: d.base + uint64(len(d.Events)) + 1, List: d.Env.List, Type: data.Type(),
		Task: id, Actor: d.Actor, User: d.User, Session: d.Session,
	}})
	e := &d.Events[len(d.Events)-1]
	e.Stamp(d.Now, d.state.Time)
	d.mask(e)
	return e
}

// State is the ledger with the events emitted so far. Only a command that
// reads after emitting pays for a fork.
func (d *Draft) State() *projections.State {
	for _, e := range d.Events[d.state.Seq-d.base:] {
		if !d.forked {
			d.state, d.forked = d.state.Fork(), true
		}
		d.state.Apply(&e)
	}
	return d.state
}

// mark gives a copy of the draft, which takes back all later events if it is assigned to it.
func (d *Draft) mark() Draft {
	d.State()
	d.forked = false // later events then go to a fork of their own
	return *d
}

// List is the caller's list with the events emitted so far.
func (d *Draft) List() *projections.List { return d.State().List(d.Env.List).At(d.Now) }

// Find returns the task that ref names, deleted or not.
func (d *Draft) Find(ref projections.Ref) (*projections.Task, error) { return Find(d.List(), ref) }

// findLive is Find for a task that is to change or to be linked to.
func (d *Draft) findLive(ref projections.Ref) (*projections.Task, error) {
	task, err := d.Find(ref)
	if err == nil && task.Status == projections.Deleted {
		return nil, errDeleted(task)
	}
	return task, err
}

// Find returns the task that ref names, deleted or not, or a refusal.
func Find(list *projections.List, ref projections.Ref) (*projections.Task, error) {
	if ref == "" {
		return nil, Invalid.Errorf("no task ID was given").WithHint("Name a task, such as task_001.")
	}
	task := list.Find(ref)
	if task == nil {
		return nil, errNotFound(list, ref)
	}
	return task, nil
}

// Outcome is a command's events, of which there may be none, and the state
// that they led to.
type Outcome struct {
	State  *projections.State
	List   *projections.List
	Events []events.Record
	// Masked is that of the Decision. A retry's outcome lacks it.
	Masked secrets.Kinds
	projections.Clock
}

// View shows a task of the caller's list.
func (o Outcome) View(id events.TaskID) projections.View {
	return o.List.View(o.List.Task(id), o.Clock)
}

// viewOf is the reply of a command about one named task.
func (o Outcome) viewOf(ref projections.Ref) (projections.View, error) {
	task, err := Find(o.List, ref)
	if err != nil {
		return projections.View{}, err
	}
	if err := o.refusal(task); err != nil {
		return projections.View{}, err
	}
	return o.View(task.ID), nil
}
