package client

import (
	"cmp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/local"
)

// withTeam finds out whether the ledger is on a team's server, and with which token to sign in.
// A token only ever goes to the URL that it came with.
func (o Options) withTeam(dirGiven bool) (Options, error) {
	if o.NATS != "" && o.URL != "" {
		return o, commands.Invalid.Errorf("both a team's server and a NATS system are named").
			WithHint("Give only one of --url or TASKLEDGER_URL, and --nats or TASKLEDGER_NATS.")
	}
	folder := local.Folder(o.Dir)
	team, err := folder.Team()
	switch o.URL = local.CleanURL(o.URL); {
	case o.URL != "":
		if o.URL == local.CleanURL(envvar.URL.Get()) {
			o.Token = cmp.Or(o.Token, envvar.Token.Get())
		}
		if o.URL != team.URL {
			team = local.Team{}
		}
		team.URL, team.Token, err = o.URL, cmp.Or(strings.TrimSpace(o.Token), team.Token), nil
	case o.NATS != "":
		team, err = local.Team{}, nil
	case err == nil && team.URL == "" && !dirGiven:
		team, err = sharedTeam(folder, o.WorkDir)
	case err == nil && !dirGiven:
		err = team.CheckCurrent(o.WorkDir)
	}
	ledger, holder, _ := access.Secret(team.Token).Names()
	o.URL, o.Token, o.Insecure, o.TLSCA = team.URL, team.Token, o.Insecure || team.Insecure, cmp.Or(o.TLSCA, team.TLSCA)
	o.Ledger, o.Agent = cmp.Or(o.Ledger, ledger, team.Ledger), cmp.Or(o.Agent, holder)
	return o, err
}

// sharedTeam gives the server that the repository names, unless this clone has its own way to that ledger.
func sharedTeam(folder local.Folder, workDir string) (local.Team, error) {
	team, err := local.SharedTeam(workDir)
	if err == nil && team.URL == "" {
		return team, nil
	}
	if remote, _ := folder.Remote(local.Remote{}); remote.URL != "" || folder.Listens() {
		return local.Team{}, nil
	}
	return team, err
}

func (o Options) team() local.Team {
	return local.Team{URL: o.URL, Token: o.Token, TLSCA: o.TLSCA, Insecure: o.Insecure}
}

// checkStrayToken refuses a token that has no server to go with. Its user means a team's ledger,
// and would get a private one.
func (o Options) checkStrayToken() error {
	if envvar.Token.Get() == "" || local.Folder(o.Dir).Listens() {
		return nil
	}
	return commands.Invalid.Errorf("TASKLEDGER_TOKEN is set, but nothing names its server").
		WithHint("Set TASKLEDGER_URL too. For a ledger on this machine, unset the token or give --dir.")
}

// signInAdvice adds what only this machine knows to a refusal to let the client in.
func (o Options) signInAdvice() (advice string) {
	if o.URL == "" {
		return ""
	}
	if given := strings.TrimSpace(envvar.Token.Get()); given != "" && given != o.Token {
		advice += " TASKLEDGER_TOKEN was not used: it is sent only to the server that TASKLEDGER_URL names."
	}
	if o.Token == "" && local.Folder(o.Dir).Exists() {
		advice += " This folder's own ledger is still there: `taskledger export --dir " + shellquote.Join(o.Dir) + "`."
	}
	return advice
}
