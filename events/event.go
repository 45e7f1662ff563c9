// Package events defines what a ledger stores: the event envelope, the data of
// each event type, their one-line JSON form, and the hash chain that links them.
//
// The package is pure. It reads no clock, file, network or random source.
package events

import "cmp"

// Format is the version of the stored form, written into every event as "v".
// It rises with any new type or meaning, so that an older binary stops rather
// than misreads.
const Format = 2

// WriterName is the actor of what a ledger does by itself, such as ending a lease.
const WriterName = "taskledger"

// Type names what happened, such as "task.claimed".
type Type string

// Data is the part of an event that depends on its type. Values are pointers
// to the structs of this package, such as *Claimed.
type Data interface {
	Type() Type
}

// Envelope holds the fields that all events share.
type Envelope struct {
	Format int    `json:"v"`
	Seq    uint64 `json:"seq"` // counts the ledger's events from 1, with no gaps
	ID     string `json:"id"`
	Time   Time   `json:"time"` // never goes backward
	// Clock is what the writer's clock showed, if that was earlier than Time: it has been set back.
	Clock Time `json:"clock,omitempty"`
	// OccurredAt is the source's time of an imported event.
	OccurredAt Time   `json:"occurredAt,omitempty"`
	List       string `json:"list"`
	Type       Type   `json:"type"`
	Task       TaskID `json:"task,omitempty"`
	Actor      string `json:"actor"`             // the name that the caller gave
	User       string `json:"user,omitempty"`    // the caller's authenticated NATS user
	Session    string `json:"session,omitempty"` // the MCP connection that called
	Command    string `json:"command"`           // the UUID of the command that caused it
	// Last marks a command's final event. Events count only once it is stored.
	Last bool `json:"last,omitempty"`
	// Request, on the last event, is a digest that tells a retry from a
	// different request under the same UUID.
	Request string `json:"request,omitempty"`
	Prev    string `json:"prev"` // SHA-256 of the previous event's bytes
	// Original, on an event that a redaction replaced, is the SHA-256 of the bytes that it had at first.
	Original string `json:"original,omitempty"`
}

// Event is one immutable fact. It marshals to JSON as it is stored.
type Event struct {
	Envelope
	Data Data `json:"data"`
}

// Who names the actor for a reader. See Signed.
func (e *Envelope) Who() string { return Signed(e.Actor, e.User) }

// Signed gives an actor's name, and its user if that differs. Anyone can act under any name, but
// the user is that of a token or of NATS.
func Signed(actor, user string) string {
	if user == "" || user == actor || actor == WriterName {
		return actor
	}
	return actor + " (user " + user + ")"
}

// When is the time at which the event took place: the source's time if it was
// imported, else the time at which it was stored.
func (e *Envelope) When() Time { return cmp.Or(e.OccurredAt, e.StoredAt()) }

// StoredAt is when the event was stored, by the writer's clock. Unlike Time, it can go backward.
func (e *Envelope) StoredAt() Time { return cmp.Or(e.Clock, e.Time) }

// Stamp dates an event that is stored at now, after one whose Time is previous.
func (e *Envelope) Stamp(now, previous Time) {
	e.Time, e.Clock = max(now, previous), 0
	if now < previous {
		e.Clock = now
	}
}
