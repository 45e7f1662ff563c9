package local

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/system/disk"
	"github.com/taskledger/taskledger/internal/ui/render"
)

const remoteFile = "nats.json"

// Remote is how to reach an external NATS system. The zero Remote is none.
type Remote struct {
	// URL may name several servers, with commas. It may hold a password, so
	// only Redacted is ever shown.
	URL string `json:"url"`
	// These are paths.
	Creds   string `json:"creds,omitempty"`
	TLSCA   string `json:"tlsCa,omitempty"`
	TLSCert string `json:"tlsCert,omitempty"`
	TLSKey  string `json:"tlsKey,omitempty"`
	// TLSFirst begins with TLS, without waiting for the server's greeting.
	TLSFirst bool `json:"tlsFirst,omitempty"`
	// Domain is the JetStream domain of the streams. The default is the connected server's.
	Domain string `json:"domain,omitempty"`
}

// Remote completes what the caller gave with what was saved in the folder.
// Saved credentials go only to the system for which they were saved.
func (f Folder) Remote(given Remote) (Remote, error) {
	var saved Remote
	content, err := readText(f.Path(remoteFile))
	if errors.Is(err, fs.ErrNotExist) || !isDir(string(f)) {
		return given, nil
	} else if err != nil || json.Unmarshal(content, &saved) != nil || saved.URL == "" {
		if given.URL != "" {
			return given, nil
		}
		// Passing over it would start a private ledger beside the shared one.
		return given, commands.Invalid.Errorf("%s should name the ledger's NATS system, but cannot be read",
			f.Path(remoteFile)).
			WithHint("Run `taskledger connect URL` again.")
	}
	if given.URL != "" && given.URL != saved.URL {
		return given, nil
	}
	return Remote{
		URL: saved.URL, Creds: cmp.Or(given.Creds, saved.Creds), TLSCA: cmp.Or(given.TLSCA, saved.TLSCA),
		TLSCert: cmp.Or(given.TLSCert, saved.TLSCert), TLSKey: cmp.Or(given.TLSKey, saved.TLSKey),
		TLSFirst: given.TLSFirst || saved.TLSFirst, Domain: cmp.Or(given.Domain, saved.Domain),
	}, nil
}

// SaveRemote makes the folder stand for a ledger on an external system.
func (f Folder) SaveRemote(remote Remote) error { return f.saveRemote(remoteFile, remote) }

// saveRemote writes one of the two files that name another place, and removes the other.
func (f Folder) saveRemote(name string, where any) error {
	content, err := json.MarshalIndent(where, "", "  ")
	if err != nil {
		return err
	}
	err = f.Replace(name, append(content, '\n'))
	for _, other := range []string{remoteFile, teamFile} {
		if err == nil && other != name {
			err = os.RemoveAll(f.Path(other))
		}
	}
	if err != nil {
		return err
	}
	// Were a power cut to lose the file, the next write would start a private ledger.
	return errors.Join(disk.Sync(f.Path(name)), disk.Sync(string(f)))
}

// ForgetRemote undoes SaveRemote and SaveTeam.
func (f Folder) ForgetRemote() error {
	return errors.Join(os.RemoveAll(f.Path(remoteFile)), os.RemoveAll(f.Path(teamFile)))
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	// No settings or credentials come near this size.
	return io.ReadAll(io.LimitReader(render.Reader(file), 1<<20))
}

// Servers parses the URL. Its error quotes none of it, since a password that
// broke the URL cannot be told from the rest.
func (r Remote) Servers() ([]*url.URL, error) {
	if access.In(r.URL) {
		return nil, commands.Invalid.Errorf("a taskledger token stands where a NATS URL belongs").
			WithHint("Give it to `taskledger connect https://HOST` on standard input, or set TASKLEDGER_TOKEN.")
	}
	var servers []*url.URL
	for address := range strings.SplitSeq(strings.TrimRight(r.URL, ", "), ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		server, err := url.Parse(address)
		if err != nil || server.Hostname() == "" ||
			strings.Contains(server.Path+server.RawQuery+server.Fragment, "@") ||
			!slices.Contains([]string{"nats", "tls", "ws", "wss"}, server.Scheme) {
			return nil, commands.Invalid.Errorf("the NATS URL cannot be read").
				WithHint("Use nats://HOST:PORT or tls://HOST:PORT, with commas between several, " +
					"and percent-encode a password.")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// Redacted is the URL without any user, password or token.
func (r Remote) Redacted() string {
	servers, _ := r.Servers() // one that cannot be read shows as nothing
	var shown []string
	for _, server := range servers {
		shown = append(shown, server.Scheme+"://"+server.Host)
	}
	return strings.Join(shown, ",")
}
