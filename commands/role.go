package commands

import (
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/projections"
)

// Role is what the holder of an access token may do. A caller who came without a token, through the
// ledger's folder or NATS, has none, and no rule in this file binds it.
type Role string

// The roles of a token.
const (
	RoleAuditor Role = "auditor" // reads
	RoleAgent   Role = "agent"   // also writes, and acts only on its own claims, runs and inboxes
	RoleAdmin   Role = "admin"   // may also use force
)

// NeedAdmin refuses a token of a lesser role. What names the act, as in "force".
func (e Env) NeedAdmin(what string) error {
	if e.Role == "" || e.Role == RoleAdmin {
		return nil
	}
	return Unauthorized.Errorf("%s needs an admin's token, and %s is an %s's", what, e.User, e.Role).
		WithFacts(refusal.Facts{Kind: refusal.NotThisRole})
}

// forcer is a command that can be told to override ownership.
type forcer interface{ usesForce() bool }

func (a Authority) usesForce() bool { return a.Force }
func (c Claim) usesForce() bool     { return c.Force }
func (c Stop) usesForce() bool      { return c.Force }
func (c Settle) usesForce() bool    { return c.Claim.Force }

func (e Env) checkForce(command Command) error {
	if f, ok := command.(forcer); ok && f.usesForce() {
		return e.NeedAdmin("force")
	}
	return nil
}

// checkSameUser keeps a token's holder from a claim that was not made under that token. Names and
// claim tokens prove nothing here, since every reader knows them.
func (e Env) checkSameUser(task *projections.Task) error {
	claim := task.Claim
	if e.Role == "" || claim == nil || claim.User == e.User {
		return nil
	}
	if handed := claim.Handed() && claim.Owner != claim.Actor; handed && (claim.Owner == e.User || claim.Owner == "") {
		return nil
	}
	return NotOwner.Errorf("the claim on %s was not made under your token, %s", task.ID, e.User).
		WithFacts(refusal.Facts{Kind: refusal.OtherToken, Task: task.ID, Holder: task.Owner})
}

// checkRunsUser does the same for a run.
func (e Env) checkRunsUser(run *projections.Run) error {
	if e.Role == "" || run.User == e.User {
		return nil
	}
	return NotOwner.Errorf("%s was not started under your token, %s", run.ID, e.User).
		WithFacts(refusal.Facts{Kind: refusal.OtherToken, Run: run.ID, Holder: run.Agent})
}

// CheckInbox keeps a token's holder from the messages of another. A token has the inbox of its own
// name, and of each other name that it was the first to use.
func (e Env) CheckInbox(state *projections.State) error {
	agent := state.Agent(e.Actor)
	if e.Role == "" || e.Actor == e.User || !e.Borrowed && (!agent.Acted || agent.User == e.User) {
		return nil
	}
	return NotOwner.Errorf("the inbox of %s does not belong to your token, %s", e.Actor, e.User).
		WithHint("Act under your token's name, or under one that nobody else uses.")
}
