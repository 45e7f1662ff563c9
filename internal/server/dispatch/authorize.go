package dispatch

import (
	"cmp"
	"context"
	"errors"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
)

// Caller is what a transport has established about who sent a request. Names in the request's
// body are only the sender's word.
type Caller struct {
	// User is the authenticated user, or empty if the transport has none.
	User string
	// Err, if set, says why the caller's identity could not be established.
	Err error
}

// authorize is the one place that decides whether a caller may use an operation on a ledger, and
// under which identity. A request with a credential goes by its token's role. Any other may: NATS
// has checked the subject's permissions, and a caller in the same process has the data already.
func (d *Dispatcher) authorize(caller Caller, op *api.Handler, c *accepted) (err error) {
	if caller.Err != nil {
		return caller.Err
	}
	if c.request.Credential == "" {
		c.Env, err = c.request.Env(op.Writes)
		c.Env.User = caller.User
		return err
	}
	tokens, err := d.tokens(c.LedgerName)
	if err != nil {
		return err
	}
	token, known := tokens[c.request.Credential]
	if !known {
		return access.ErrUnknown()
	}
	c.request.Agent = cmp.Or(c.request.Agent, token.Name)
	if c.Env, err = c.request.Env(op.Writes); err != nil {
		return err
	}
	c.Env.User, c.Env.Role = token.Name, token.Role
	c.Env.Borrowed = op.Inbox && c.Env.Actor != token.Name && tokens.Find(c.Env.Actor) != ""
	if !op.Allows(token.Role) {
		return commands.Unauthorized.
			Errorf("%s is an %s's token, which may not use %s", token.Name, token.Role, op.Name).
			WithFacts(refusal.Facts{Kind: refusal.NotThisRole})
	}
	return nil
}

// tokens tells a caller who is not known yet nothing of the ledger but that it cannot be used.
func (d *Dispatcher) tokens(ledger string) (access.Table, error) {
	target, err := d.find(ledger, false)
	if _, damaged := errors.AsType[*events.Damage](err); damaged || errors.Is(err, commands.Damaged) {
		return nil, commands.Damaged.Errorf("the ledger is damaged").
			WithHint("Whoever runs its server can see more with `taskledger verify` there.")
	}
	if target == nil {
		return nil, err
	}
	return target.Tokens(), err
}

func listTokens(_ context.Context, scope Scope, _ struct{}) (api.TokenList, error) {
	return api.TokenList{Tokens: scope.Tokens().Sorted()}, nil
}

func whoami(_ context.Context, scope Scope, _ struct{}) (access.Token, error) {
	tokens := scope.Tokens()
	if scope.Env.Role == "" {
		return access.Token{Name: scope.Env.User}, nil
	}
	return tokens[tokens.Find(scope.Env.User)], nil
}
