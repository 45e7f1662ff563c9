package dispatch

import (
	"context"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/replay"
)

// Ledger is what stands behind a dispatcher: a running engine, an export, or state in memory.
type Ledger interface {
	// Err says why the ledger must not be used, if it must not.
	Err() error
	// Saw notes that a caller is present.
	Saw(commands.Env)
	// Tokens gives the access tokens that it accepts.
	Tokens() access.Table
	// View gives a state that holds every acknowledged command, and does not change under a query.
	View(context.Context) (replay.View, error)
	// Submit carries out a command, now or later. It must not wait for a disk or a network.
	Submit(Command)
}

// Finder finds a ledger by name. Unless create is set, it gives nil for one that does not exist.
type Finder func(name string, create bool) (Ledger, error)

// Command is a decoded command on its way to a ledger.
type Command struct {
	Operation string
	// ID is the command's UUID. Digest tells a retry from another request under the same UUID.
	ID, Digest string
	Command    commands.Command
	// Env describes the caller. The ledger sets the time.
	Env commands.Env
	// Wait is how long a claim that finds no ready task may be held back.
	Wait time.Duration
	// Reply makes the result from the outcome.
	Reply func(commands.Outcome) (any, error)
	// Done must be called exactly once. It does not block.
	Done func(result any, err error)
}
