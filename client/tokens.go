package client

import (
	"context"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
)

// Token describes a token for the ledger's HTTP server.
type Token = access.Token

// IssuedToken is a new token with its text, which cannot be had again.
type IssuedToken = api.IssuedToken

// CreateToken makes a token. The default role is commands.RoleAgent.
func (c *Client) CreateToken(ctx context.Context, name string, role commands.Role) (IssuedToken, error) {
	name, err := access.CleanName(name)
	if err != nil {
		return IssuedToken{}, err
	}
	wanted := api.NewToken{Name: name, Role: role, Token: access.NewSecret(c.options.Ledger, name)}
	return call(ctx, c, api.CreateToken, wanted)
}

// Tokens lists the ledger's tokens by name.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	list, err := call(ctx, c, api.ListTokens, struct{}{})
	return list.Tokens, err
}

// RevokeToken ends a token, and lists those that are left. Its claims stay.
func (c *Client) RevokeToken(ctx context.Context, name string) ([]Token, error) {
	name, err := access.CleanName(name)
	if err != nil {
		return nil, err
	}
	list, err := call(ctx, c, api.RevokeToken, api.TokenName{Name: name})
	return list.Tokens, err
}

// Whoami describes the token under which the client calls. Without one, it has no role.
func (c *Client) Whoami(ctx context.Context) (Token, error) {
	return call(ctx, c, api.Whoami, struct{}{})
}
