package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// connectTeam saves a team's server in the folder, and with share in the repository too.
func (a *app) connectTeam(ctx context.Context, folder local.Folder, cwd, url string, share bool) (connected, error) {
	team := local.Team{
		URL: local.CleanURL(url), Ledger: cmp.Or(a.options.Ledger, api.DefaultLedger), Insecure: a.options.Insecure,
	}
	if err := team.Check(); err != nil {
		return connected{}, err
	}
	result := connected{URL: team.URL, Dir: string(folder), Reachable: true, Served: true}
	var standing local.Team
	if !share {
		standing, _ = local.SharedTeam(cwd) // the next command says if it cannot be read
	}
	var err error
	switch serves := folder.Listens() && folder.InForeground(); {
	case serves && !share:
		err = commands.Invalid.Errorf("this folder's own ledger is being served to a team").
			WithHint("Commands here reach it as they are. To tell other clones its URL, add --share.")
	case !serves:
		result.Served, err = a.joinTeam(ctx, folder, &team, standing)
		result.Reachable = result.Served
	}
	if err != nil || !share {
		return result, err
	}
	found, _ := repo.Find(cwd)
	root := cmp.Or(found.Worktree, cwd)
	if err := team.Share(root); err != nil {
		return result, err
	}
	result.Shared = filepath.Join(root, local.SharedFile)
	a.remark("Commit %s. It holds no secret, and leads every clone to this ledger.", local.SharedFile)
	return result, nil
}

// joinTeam tries a token and saves it, and reports whether the server answered. Standing is what the
// repository's shared file goes on saying, if anything.
func (a *app) joinTeam(
	ctx context.Context, folder local.Folder, team *local.Team, standing local.Team,
) (answered bool, err error) {
	options := a.options
	options.Dir, options.NATS, options.URL = string(folder), "", team.URL
	options.Timeout = cmp.Or(options.Timeout, 5*time.Second)
	if options.Token, err = a.readToken(team.URL); err != nil {
		return false, err
	}
	c, err := client.Open(options)
	if err != nil {
		return false, err
	}
	defer c.Close()
	if c.Options().Token == "" {
		return false, commands.Unauthorized.Errorf("no token for %s came on standard input", team.URL).
			WithHint("Get one from whoever runs the server. Pipe it into this command, or run that in a terminal.")
	}
	// A server that is only down is saved all the same, as a NATS system is.
	_, unanswered := c.Whoami(ctx)
	if unanswered != nil && !errors.Is(unanswered, commands.Unavailable) {
		return false, unanswered
	}
	options = c.Options()
	team.Token, team.Ledger, team.Insecure = options.Token, options.Ledger, options.Insecure
	if standing.URL != "" && !team.IsNamedBy(standing) {
		team.Despite = &standing
	}
	if options.TLSCA != "" {
		if team.TLSCA, err = filepath.Abs(options.TLSCA); err != nil {
			return false, err
		}
	}
	if err := a.redirect(ctx, folder, func() error { return folder.SaveTeam(*team) }); err != nil {
		return false, err
	}
	if unanswered != nil {
		a.remark("Saved, but %s", render.Line(commands.AsError(unanswered).Message))
	}
	return unanswered == nil, nil
}

// readToken takes a token from standard input, so that it is in no command line. It gives "" if
// there is none, since the client may have one for this URL already.
func (a *app) readToken(url string) (string, error) {
	if file, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		a.remark("Paste your token for %s, and press Enter. It is not shown.", render.Line(url))
		token, err := term.ReadPassword(int(file.Fd()))
		return strings.TrimSpace(string(token)), err
	}
	token, err := io.ReadAll(io.LimitReader(render.Reader(a.stdin), 4<<10))
	return strings.TrimSpace(string(token)), err
}
