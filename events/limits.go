package events

import "time"

// The bounds on what a ledger accepts.
const (
	// MaxSubject is in characters. A subject is one row of a list.
	MaxSubject = 500
	// MaxName bounds, in characters, agent names, labels and external IDs,
	// which are index keys.
	MaxName = 256
	// MaxLabels bounds one task's labels: each is an index entry.
	MaxLabels = 100
	// MaxText bounds a description, note, result or message, in bytes. Even
	// fully escaped, it fits one NATS message.
	MaxText = 128 << 10
	// MaxMetadata bounds a task's metadata, in bytes of compact JSON.
	MaxMetadata = 64 << 10
	// MaxMetadataDepth keeps events readable by any JSON parser.
	MaxMetadataDepth = 32
	// MaxDepth bounds the nesting of a request or an event, with any metadata in it.
	MaxDepth = 2 * MaxMetadataDepth
	// MaxDuration bounds a lease, a delay or an age.
	MaxDuration = 100 * 365 * 24 * time.Hour
	// MaxEvents bounds one command. It is JetStream's limit on an atomic batch.
	MaxEvents = 1000
	// MaxRequest is NATS's default limit on a message, in bytes.
	MaxRequest = 1 << 20
	// MaxEvent leaves room for headers within that limit.
	MaxEvent = MaxRequest - 1<<10
	// MaxImport bounds an imported file, in bytes.
	MaxImport = 1 << 30
	// MinLease is the shortest lease that heartbeats can keep up with.
	MinLease = 100 * time.Millisecond
	// RememberedCommands is how many commands back a retry is recognised.
	RememberedCommands = 100_000
)
