package live

import (
	"cmp"
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/dispatch"
)

func createToken(ctx context.Context, scope dispatch.Scope, wanted api.NewToken) (api.IssuedToken, error) {
	name, err := access.CleanName(wanted.Name)
	if err == nil {
		name, err = commands.CleanAgent(name)
	}
	if err != nil {
		return api.IssuedToken{}, err
	}
	secret := cmp.Or(wanted.Token, access.NewSecret(scope.LedgerName, name))
	if ledger, holder, _ := secret.Names(); ledger != scope.LedgerName || holder != name {
		return api.IssuedToken{}, commands.Invalid.Errorf("that text cannot be the token %s of this ledger", name).
			WithHint("Leave it out, and the server makes one.")
	}
	token := access.Token{
		Name: name, Role: cmp.Or(wanted.Role, commands.RoleAgent),
		CreatedAt: scope.Now, CreatedBy: cmp.Or(scope.Env.User, scope.Agent),
	}
	table, err := engineOf(scope).ChangeTokens(ctx, func(table access.Table) (access.Table, error) {
		return table.With(secret.Hash(), token)
	})
	return api.IssuedToken{Name: name, Role: table[secret.Hash()].Role, Token: secret}, err
}

func revokeToken(ctx context.Context, scope dispatch.Scope, named api.TokenName) (api.TokenList, error) {
	name, err := access.CleanName(named.Name)
	if err != nil {
		return api.TokenList{}, err
	}
	table, err := engineOf(scope).ChangeTokens(ctx, func(table access.Table) (access.Table, error) {
		if scope.Retry && table.Find(name) == "" {
			return table, nil
		}
		return table.Without(name)
	})
	return api.TokenList{Tokens: table.Sorted()}, err
}
