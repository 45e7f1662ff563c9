package testcluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
)

// The streams are in one account and the agents in another. NATS checks no
// permission on a reply subject, so within one account an agent could have any
// reply stored as an event.
const (
	systemAccount = "SYS"
	ledgerAccount = "LEDGER"
	agentsAccount = "AGENTS"
)

const allEvents = "taskledger.*.events.>"

// Role is what a user may do.
type Role string

// The roles.
const (
	Writer  Role = "writer"
	Service Role = "service" // trusted, and reads the stream itself
	Admin   Role = "admin"   // an agent that may also restore
	Agent   Role = "agent"
	Auditor Role = "auditor"
)

type grant struct {
	account            string
	publish, subscribe []string
}

func grants() map[Role]grant {
	const ownInbox = "_INBOX.{{subject()}}.>"
	operations := func(role commands.Role) grant {
		g := grant{agentsAccount, []string{natsbus.Subject("*", natsbus.More)}, []string{ownInbox, allEvents}}
		for _, handler := range api.Handlers() {
			if handler.Allows(role) {
				g.publish = append(g.publish, natsbus.Subject("*", handler.Name))
			}
		}
		return g
	}
	return map[Role]grant{
		Writer:  {ledgerAccount, []string{">"}, []string{">"}},
		Service: {ledgerAccount, []string{"$JS.API.INFO", "$JS.API.CONSUMER.>", "$JS.ACK.>"}, []string{ownInbox}},
		Admin:   operations(commands.RoleAdmin),
		Agent:   operations(commands.RoleAgent),
		Auditor: operations(commands.RoleAuditor),
	}
}

// accounts gives the configuration of the operator and its accounts. Each role
// is a signing key with a scope, so a user's file holds no permissions and stays
// good when they change.
func (f Folder) accounts() (string, error) {
	claims := map[string]*jwt.AccountClaims{}
	for _, name := range []string{systemAccount, ledgerAccount, agentsAccount} {
		_, public, err := f.key(name, nkeys.CreateAccount)
		if err != nil {
			return "", err
		}
		claims[name] = jwt.NewAccountClaims(public)
		claims[name].Name = name
	}
	system, ledger, agents := claims[systemAccount], claims[ledgerAccount], claims[agentsAccount]
	ledger.Limits.JetStreamLimits = jwt.JetStreamLimits{
		MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit,
	}
	share(system, ledger,
		jwt.Export{Subject: cluster.VarzSubject, Type: jwt.Service, ResponseType: jwt.ResponseTypeStream})
	share(ledger, agents, jwt.Export{Subject: jwt.Subject(natsbus.Subject("*", "*")), Type: jwt.Service})
	share(ledger, agents, jwt.Export{Subject: allEvents, Type: jwt.Stream})
	for role, grant := range grants() {
		_, public, err := f.key(string(role), nkeys.CreateAccount)
		if err != nil {
			return "", err
		}
		scope := jwt.NewUserScope()
		scope.Key, scope.Role, scope.Template.Pub.Allow, scope.Template.Sub.Allow = public, string(
			role,
		), grant.publish, grant.subscribe
		claims[grant.account].SigningKeys.AddScopedSigner(scope)
	}
	return f.sign(system, ledger, agents)
}

func share(from, to *jwt.AccountClaims, export jwt.Export) {
	from.Exports.Add(&export)
	// Share has NATS say which user sent each request.
	to.Imports.Add(
		&jwt.Import{Account: from.Subject, Subject: export.Subject, Type: export.Type, Share: export.IsService()},
	)
}

func (f Folder) sign(system *jwt.AccountClaims, others ...*jwt.AccountClaims) (string, error) {
	key, public, err := f.key("operator", nkeys.CreateOperator)
	if err != nil {
		return "", err
	}
	operator := jwt.NewOperatorClaims(public)
	operator.Name, operator.SystemAccount = "taskledger", system.Subject
	token, err := operator.Encode(key)
	if err != nil {
		return "", err
	}
	var conf strings.Builder
	fmt.Fprintf(&conf, "operator: %q\nresolver: MEMORY\nresolver_preload {\n", token)
	for _, account := range append(others, system) {
		token, err = account.Encode(key)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&conf, "  # %s\n  %s: %q\n", account.Name, account.Subject, token)
	}
	return conf.String() + "}\n", nil
}

// Creds is the path of a user's credentials file.
func (f Folder) Creds(user string) string { return f.path(user + ".creds") }

// Issue makes a user's credentials file. The servers need not be told.
func (f Folder) Issue(user string, role Role) error {
	grant, known := grants()[role]
	if !known {
		return fmt.Errorf("%q is not a role; use writer, service, admin, agent or auditor", role)
	}
	if clean, err := commands.CleanName("user", user); err != nil || clean != user {
		return fmt.Errorf("%q is not a user's name; use a-z, 0-9, _ and -", user)
	}
	if _, err := os.Stat(f.Creds(user)); err == nil {
		return fmt.Errorf("%s exists already", f.Creds(user))
	}
	_, account, accountErr := f.key(grant.account, nil)
	signer, _, signerErr := f.key(string(role), nil)
	key, keyErr := nkeys.CreateUser()
	if err := errors.Join(accountErr, signerErr, keyErr); err != nil {
		return err
	}
	public, publicErr := key.PublicKey()
	seed, seedErr := key.Seed()
	if err := errors.Join(publicErr, seedErr); err != nil {
		return err
	}
	claims := jwt.NewUserClaims(public)
	claims.Name, claims.IssuerAccount = user, account
	claims.SetScoped(true)
	token, err := claims.Encode(signer)
	if err != nil {
		return err
	}
	creds, err := jwt.FormatUserConfig(token, seed)
	if err != nil {
		return err
	}
	return write(f.Creds(user), creds)
}

// key reads a signing key. A missing one is made with create, if that is given.
func (f Folder) key(name string, create func() (nkeys.KeyPair, error)) (key nkeys.KeyPair, public string, err error) {
	path := f.path("keys", name+".nk")
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && create != nil {
		key, err = create()
		if err == nil {
			seed, err = key.Seed()
			if err == nil {
				err = write(path, seed)
			}
		}
	}
	if err == nil {
		key, err = nkeys.ParseDecoratedNKey(seed)
	}
	if err != nil {
		return nil, "", err
	}
	public, err = key.PublicKey()
	return key, public, err
}
