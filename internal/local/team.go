package local

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/system/disk"
)

const (
	// SharedFile is committed at a repository's root, to tell its clones where their ledger is.
	SharedFile = ".taskledger.json"
	teamFile   = "team.json"
	// listenFile marks a folder whose ledger is a team's.
	listenFile = "server.listen"
)

// Team is how to reach a ledger that `serve --listen` serves. The zero Team is none.
type Team struct {
	URL    string `json:"url"`
	Ledger string `json:"ledger,omitempty"`
	Token  string `json:"token,omitempty"`
	// TLSCA is the path of an authority to trust in place of the system's.
	TLSCA string `json:"tlsCa,omitempty"`
	// Insecure lets the token go to another machine without TLS.
	Insecure bool `json:"insecure,omitempty"`
	// Despite is what the SharedFile said when this team was chosen in its place.
	Despite *Team `json:"despite,omitempty"`
}

// IsNamedBy reports whether what a SharedFile says leads to this team's ledger.
func (t Team) IsNamedBy(shared Team) bool {
	return t.URL == shared.URL && (shared.Ledger == "" || strings.EqualFold(t.Ledger, shared.Ledger))
}

// CheckCurrent refuses a saved team if the SharedFile has come to name another since. The clones
// that go on with it and those that follow the file would have a ledger each.
func (t Team) CheckCurrent(cwd string) error {
	shared, err := SharedTeam(cwd)
	if err != nil || shared.URL == "" || t.IsNamedBy(shared) || t.Despite != nil && *t.Despite == shared {
		return err
	}
	return commands.Invalid.Errorf("this clone is connected to %s, but %s now names %s",
		t.place(), SharedFile, shared.place()).
		WithHint("To follow it, give a token for that ledger to `taskledger connect %s`. "+
			"To stay, run `taskledger connect %s` again.", shellquote.Join(shared.URL), shellquote.Join(t.URL))
}

func (t Team) place() string {
	if t.Ledger == "" {
		return t.URL
	}
	return "the ledger " + t.Ledger + " at " + t.URL
}

// IsHTTP reports whether a URL names a team's server, and not a NATS system.
func IsHTTP(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(address)), "://")
	return scheme == "http" || scheme == "https"
}

// CleanURL gives the one spelling by which two URLs are compared.
func CleanURL(address string) string { return strings.TrimRight(strings.TrimSpace(address), "/") }

// Check refuses a URL to which a token should not be sent. It quotes neither, since one may hold the other.
func (t Team) Check() error {
	server, err := url.Parse(t.URL)
	_, _, wellFormed := access.Secret(t.Token).Names()
	switch {
	case err != nil || !IsHTTP(t.URL) || server.Hostname() == "" || server.User != nil ||
		strings.ContainsAny(t.URL, "?#") || access.In(t.URL):
		return commands.Invalid.Errorf("the server's URL cannot be used").
			WithHint("Use https://HOST[:PORT][/PATH], with no user, token or query in it.")
	case t.Token == "":
	case !wellFormed:
		return commands.Unauthorized.Errorf("that is not a taskledger token").
			WithHint("Give just the line that `taskledger token create` printed, whole. It begins with tlk.")
	case server.Scheme == "http" && !IsLoopback(server.Hostname()) && !t.Insecure:
		return commands.Invalid.Errorf("%s would get the token unencrypted", t.URL).
			WithHint("Use https://, or --insecure on a network that you trust.")
	}
	return nil
}

// IsLoopback reports whether a host's name or address can only mean this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Team gives what `connect` has saved in the folder.
func (f Folder) Team() (Team, error) {
	if !isDir(string(f)) {
		return Team{}, nil
	}
	return readTeam(f.Path(teamFile), "Run `taskledger connect URL` again.")
}

// SharedTeam gives what the nearest SharedFile says, from cwd up to the repository's root. Anyone who
// can commit has written it, so it gives only where the ledger is, and never how to sign in.
func SharedTeam(cwd string) (Team, error) {
	for at := cwd; ; at = filepath.Dir(at) {
		team, err := readTeam(filepath.Join(at, SharedFile),
			"Mend it, or write it again with `taskledger connect URL --share`.")
		_, noGit := os.Lstat(filepath.Join(at, ".git"))
		if err != nil || team.URL != "" || noGit == nil || at == filepath.Dir(at) {
			return Team{URL: team.URL, Ledger: team.Ledger}, err
		}
	}
}

func readTeam(path, hint string) (team Team, _ error) {
	content, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Team{}, nil
	}
	// Passing over it would start a private ledger beside the shared one.
	if err != nil || json.Unmarshal(content, &team) != nil || team.URL == "" {
		return Team{}, commands.Invalid.Errorf("%s should name the ledger's server, but cannot be read", path).
			WithHint("%s", hint)
	}
	team.URL = CleanURL(team.URL)
	return team, nil
}

// SaveTeam makes the folder stand for a ledger on a team's server.
func (f Folder) SaveTeam(team Team) error { return f.saveRemote(teamFile, team) }

// Share writes the SharedFile in root.
func (t Team) Share(root string) error {
	text, err := json.MarshalIndent(Team{URL: t.URL, Ledger: t.Ledger}, "", "  ")
	if err != nil {
		return err
	}
	return disk.ReplaceDurably(filepath.Join(root, SharedFile), append(text, '\n'), 0o644)
}

// MarkListening records that the folder's own ledger is a team's.
func (f Folder) MarkListening() error { return f.Replace(listenFile, nil) }

// Listens reports whether the folder's own ledger has been served to a team.
func (f Folder) Listens() bool {
	_, err := os.Stat(f.Path(listenFile))
	return err == nil
}
