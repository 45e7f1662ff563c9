package query

import (
	"context"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Holder says who has a task in progress, as one caller sees it.
type Holder string

// The holders that a brief tells apart.
const (
	// YourWorker is the worker that runs the caller.
	YourWorker Holder = "your_worker"
	// SomeoneElse is another worker, or the connection of another conversation.
	SomeoneElse Holder = "someone_else"
	// AConnection is an MCP connection that may be the caller's own.
	AConnection Holder = "a_connection"
	// DeadConnection is one whose process has ended. Only a client can tell that.
	DeadConnection Holder = "dead_connection"
)

func (q Brief) holderOf(task *projections.Task) Holder {
	switch claim := task.Claim; {
	case claim == nil:
		return ""
	case task.Token == q.Claim:
		return YourWorker
	case claim.Job != 0, q.Claim != 0:
		return SomeoneElse
	case claim.Session != "" && !claim.Handed():
		return AConnection
	}
	return ""
}

// Namesakes asks for the claims that go by the caller's name, and that something other
// than its MCP connection holds.
type Namesakes struct {
	// Session is the caller's connection.
	Session string `json:"session"`
}

// NamesakesResult lists claims in progress.
type NamesakesResult struct {
	Claims []HeldClaim `json:"claims"`
}

// HeldClaim is a claim's token, and what is known of its MCP connection if it has one.
type HeldClaim struct {
	Claim   uint64          `json:"claim"`
	Process *events.Process `json:"process,omitempty"`
	User    string          `json:"user,omitempty"`
	Session string          `json:"session,omitempty"`
	// Silent says that the connection has stopped calling the writer.
	Silent bool `json:"silent,omitempty"`
}

// Answer implements replay.Query.
func (q Namesakes) Answer(_ context.Context, v replay.View) (NamesakesResult, error) {
	holders := NamesakesResult{Claims: []HeldClaim{}}
	for task := range v.List().WithStatus(projections.InProgress) {
		claim := task.Claim
		if (claim.Actor == v.Agent || claim.Owner == v.Agent) && claim.Session != q.Session && !claim.Handed() {
			silent := claim.Session != "" && v.Silent != nil && v.Silent(claim.Actor, claim.Session)
			held := HeldClaim{task.Token, claim.Process, claim.User, claim.Session, silent}
			holders.Claims = append(holders.Claims, held)
		}
	}
	return holders, nil
}
