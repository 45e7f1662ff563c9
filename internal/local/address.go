package local

import (
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rogpeppe/go-internal/robustio"
	"github.com/segmentio/encoding/json"

	"github.com/taskledger/taskledger/internal/system/proc"
)

const addressFile = "server.json"

const dialTimeout = time.Second

// ShutdownSubject is where a folder's server is asked to leave.
const ShutdownSubject = "taskledger.server.shutdown"

// ErrNoServer says that no server of this folder answers.
var ErrNoServer = errors.New("no server is running")

// Address is how to reach a folder's server. The password is new at each start.
type Address struct {
	URL      string `json:"url"`
	User     string `json:"user"`
	Password string `json:"password"`
	PID      int    `json:"pid"`
	Dir      string `json:"dir"`
	Version  string `json:"version"`
	// Foreground says that someone started the server, so that no other takes over from it.
	Foreground bool `json:"foreground,omitempty"`
	// DirID and PIDSpace tell a caller in a container whether Dir and PID mean the same there.
	DirID    string `json:"dirId,omitempty"`
	PIDSpace string `json:"pidSpace,omitempty"`
}

// Announce writes the address of this process's server.
func (f Folder) Announce(address Address) error {
	address.DirID, address.PIDSpace = f.identity(), proc.Space()
	text, err := json.Marshal(address)
	if err != nil {
		return err
	}
	return f.Replace(addressFile, text)
}

// Withdraw removes the server's address and socket. The caller holds the folder's lock.
func (f Folder) Withdraw() error {
	return errors.Join(robustio.RemoveAll(f.Path(addressFile)), os.RemoveAll(f.Path(socketFile)))
}

// Dial connects to the folder's server, if one is running, by its port or else by the folder's
// socket. The address has the URL that it took. The connection does not reconnect, since the next
// server will have another password.
func (f Folder) Dial() (*nats.Conn, Address, error) {
	var address Address
	text, err := robustio.ReadFile(f.Path(addressFile))
	if errors.Is(err, fs.ErrPermission) && runtime.GOOS != "windows" {
		return nil, Address{}, f.errDenied(err)
	} else if err != nil || json.Unmarshal(text, &address) != nil {
		return nil, Address{}, ErrNoServer
	}
	var failed dialError
	host, hasPort := strings.CutPrefix(address.URL, "nats://")
	if hasPort && f.Is(address.Dir) && (address.DirID == "" || address.DirID == f.identity()) {
		var link net.Conn
		link, failed.port = net.DialTimeout("tcp", host, dialTimeout)
		if failed.port == nil {
			conn, err := address.signIn(link)
			// The file may have been copied or edited, so the server has the last word
			// on which folder it serves.
			if err == nil && f.Is(servedFolder(conn.ConnectedServerName())) {
				return conn, address, nil
			}
			conn.Close()
			failed.silent = err != nil && !errors.Is(err, nats.ErrAuthorization)
		}
	}
	// A socket cannot be copied, so it leads to this folder's server under any path.
	link, err := f.dialSocket()
	if err != nil {
		failed.socket = err
		return nil, address, &failed
	}
	conn, err := address.signIn(link)
	if err != nil {
		return nil, address, &dialError{silent: true}
	}
	address.URL = f.SocketURL()
	return conn, address, nil
}

// InForeground reports whether a server that someone started is running in the folder.
func (f Folder) InForeground() bool {
	conn, address, err := f.Dial()
	conn.Close()
	return err == nil && address.Foreground
}

// dialError is an ErrNoServer for a folder that has an address.
type dialError struct {
	// port and socket say why each took no connection.
	port, socket error
	// silent says that one did, and that the server did not answer there.
	silent bool
}

func (*dialError) Error() string { return ErrNoServer.Error() }
func (*dialError) Unwrap() error { return ErrNoServer }

func (a Address) signIn(link net.Conn) (*nats.Conn, error) {
	conn, err := nats.Connect("", nats.SetCustomDialer(dialed{link}),
		nats.UserInfo(a.User, a.Password), nats.NoReconnect(), nats.Timeout(dialTimeout),
		nats.SkipHostLookup(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	)
	if err != nil {
		_ = link.Close()
	}
	return conn, err
}

// dialed hands NATS's client a connection that is already made.
type dialed struct{ link net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.link, nil }

// Is reports whether path leads to this folder.
func (f Folder) Is(path string) bool {
	if path == string(f) {
		return true
	}
	own, ownErr := os.Stat(string(f))
	other, otherErr := os.Stat(path)
	return ownErr == nil && otherErr == nil && os.SameFile(own, other)
}

// ServerName is the NATS name of the folder's server, which may have no spaces.
func (f Folder) ServerName() string { return url.QueryEscape(string(f)) }

// servedFolder is the reverse of ServerName.
func servedFolder(serverName string) string {
	path, _ := url.QueryUnescape(serverName)
	return path
}
