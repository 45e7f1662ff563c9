package api

import (
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
)

// NewToken asks for a token.
type NewToken struct {
	Name string `json:"name"`
	// Role is agent by default.
	Role commands.Role `json:"role,omitempty"`
	// Token, if given, is the text that it is to have. A retry then gives the same token.
	Token access.Secret `json:"token,omitempty"`
}

// IssuedToken is the only place where a token's text is shown.
type IssuedToken struct {
	Name  string        `json:"name"`
	Role  commands.Role `json:"role"`
	Token access.Secret `json:"token"`
}

// TokenName names a token.
type TokenName struct {
	Name string `json:"name"`
}

// TokenList lists a ledger's tokens by name.
type TokenList struct {
	Tokens []access.Token `json:"tokens"`
}
