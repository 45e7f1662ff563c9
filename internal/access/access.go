// Package access knows the tokens with which callers sign in over HTTP: their form, and the table
// of them that a ledger keeps beside its events.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
)

// MaxTokens bounds a ledger's table, which is stored whole at each change.
const MaxTokens = 1000

// Secret is a token's text: tlk.LEDGER.NAME.RANDOM. The names let a client use it with no other
// setting, and the hash covers them.
type Secret string

// randomLength is that of rand.Text.
const randomLength = 26

// NewSecret makes a token's text. Both names must be clean.
func NewSecret(ledger, name string) Secret {
	return Secret("tlk." + ledger + "." + name + "." + rand.Text())
}

// Names gives the ledger and the holder that a secret claims, or ok is false if it has another form.
func (s Secret) Names() (ledger, name string, ok bool) {
	parts := strings.Split(string(s), ".")
	if len(parts) != 4 || len(parts[3]) < randomLength || shape().FindString(string(s)) != string(s) {
		return "", "", false
	}
	ledger, ledgerErr := commands.CleanName("ledger", parts[1])
	name, nameErr := commands.CleanName("token", parts[2])
	if ledgerErr != nil || nameErr != nil {
		return "", "", false
	}
	return ledger, name, true
}

// CleanName checks a token's name. It never quotes a token's text that was given in its place.
func CleanName(name string) (string, error) {
	if _, holder, isSecret := Secret(strings.TrimSpace(name)).Names(); isSecret {
		return "", commands.Invalid.Errorf("that is a token's text, and not its name").
			WithHint("Its name is %s.", holder)
	}
	if In(name) {
		return "", commands.Invalid.Errorf("that holds a token's text, and is no name").
			WithHint("`taskledger token list` shows the names.")
	}
	return commands.CleanName("token", name)
}

// Hash is all that a ledger keeps of the secret. One round is enough for 130 random bits.
func (s Secret) Hash() string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

// Token describes a token, without anything from which it could be used.
type Token struct {
	Name      string        `json:"name"`
	Role      commands.Role `json:"role"`
	CreatedAt events.Time   `json:"createdAt"`
	CreatedBy string        `json:"createdBy"`
}

// Table holds a ledger's tokens by the hashes of their secrets. It is shared: never change one.
type Table map[string]Token

// ErrUnknown refuses a secret that no token has.
func ErrUnknown() error {
	return commands.Unauthorized.Errorf("the token is not known here, or has been revoked").
		WithFacts(refusal.Facts{Kind: refusal.UnknownToken})
}

// IsUnknown reports whether err is the server's ErrUnknown. Other causes of unauthorized, such as
// a certificate that has expired, may pass.
func IsUnknown(err error) bool {
	refused, ok := errors.AsType[*commands.Error](err)
	return ok && refused.Facts != nil && refused.Facts.Kind == refusal.UnknownToken
}

// Sorted lists the tokens by name.
func (t Table) Sorted() []Token {
	tokens := slices.AppendSeq([]Token{}, maps.Values(t))
	slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return tokens
}

// Find gives the hash of the token with a name, or "".
func (t Table) Find(name string) string {
	for hash, token := range t {
		if token.Name == name {
			return hash
		}
	}
	return ""
}

// With returns the table with one more token. A secret that it has already changes nothing.
func (t Table) With(hash string, token Token) (Table, error) {
	switch taken := t.Find(token.Name); {
	case taken == hash:
		return t, nil
	case !slices.Contains([]commands.Role{commands.RoleAgent, commands.RoleAuditor, commands.RoleAdmin}, token.Role):
		return nil, commands.Invalid.Errorf("%.80q is not a role", token.Role).WithHint("Use agent, auditor or admin.")
	case taken != "":
		return nil, commands.Invalid.Errorf("there is already a token called %s", token.Name).
			WithHint("Choose another name, or run `taskledger token revoke %s` first.", token.Name)
	case len(t) >= MaxTokens:
		return nil, commands.TooLarge.Errorf("the ledger has %d tokens, which is the limit", len(t)).
			WithHint("Revoke those that are no longer used.")
	}
	with := Table{hash: token}
	maps.Copy(with, t)
	return with, nil
}

// Without returns the table without the token of a name.
func (t Table) Without(name string) (Table, error) {
	hash := t.Find(name)
	if hash == "" {
		return nil, commands.NotFound.Errorf("there is no token called %.80q", name).
			WithHint("`taskledger token list` shows them.")
	}
	without := maps.Clone(t)
	delete(without, hash)
	return without, nil
}
