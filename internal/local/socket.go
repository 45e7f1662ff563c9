package local

import (
	"errors"
	"net"
	"os"
	"runtime"
	"strconv"
)

const (
	socketFile = "server.sock"
	// maxSocketPath is the longest path that a socket's address holds on every system.
	maxSocketPath = 103
)

// SocketURL names the socket in the folder, which serves callers that share the folder but not the
// server's network.
func (f Folder) SocketURL() string { return "unix://" + f.Path(socketFile) }

// Listen makes the folder's socket. The caller holds the folder's lock.
func (f Folder) Listen() (net.Listener, error) {
	var listener *net.UnixListener
	err := f.withSocketPath(func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	// By then the path may lead to another server's socket.
	listener.SetUnlinkOnClose(false)
	_ = os.Chmod(f.Path(socketFile), 0o600) // a caller needs the password too
	return listener, nil
}

func (f Folder) dialSocket() (conn net.Conn, err error) {
	err = f.withSocketPath(func(path string) error {
		conn, err = net.DialTimeout("unix", path, dialTimeout)
		return err
	})
	return conn, err
}

// withSocketPath gives use a path to the socket that is short enough.
func (f Folder) withSocketPath(use func(path string) error) error {
	switch path := f.Path(socketFile); {
	case runtime.GOOS != "windows" && len(path) <= maxSocketPath:
		return use(path)
	case runtime.GOOS != "linux":
		return errors.ErrUnsupported
	}
	folder, err := os.Open(string(f))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	return use("/proc/self/fd/" + strconv.Itoa(int(folder.Fd())) + "/" + socketFile)
}
