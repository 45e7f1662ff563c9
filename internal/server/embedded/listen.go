package embedded

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/local"
)

// doors are the ways in that a server can offer where it runs.
type doors struct {
	// loopback says that NATS can have a port.
	loopback bool
	// socket is nil if the folder can have none.
	socket net.Listener
	// confined says that a sandbox forbids the socket. The port is then likely to be in a network
	// that callers outside the sandbox cannot reach.
	confined bool
}

func openDoors(folder local.Folder, log *slog.Logger) (doors, error) {
	portErr := tryLoopback()
	socket, socketErr := folder.Listen()
	switch {
	case portErr != nil && socketErr != nil:
		return doors{}, commands.Unavailable.Errorf("a server cannot listen here (%v; %v)", portErr, socketErr).
			WithHint("%s", local.SandboxHint)
	case portErr != nil:
		log.Warn("serving on the socket alone", "error", portErr)
	case socketErr != nil && !errors.Is(socketErr, errors.ErrUnsupported):
		log.Warn("serving on the port alone", "error", socketErr)
	}
	return doors{loopback: portErr == nil, socket: socket, confined: errors.Is(socketErr, fs.ErrPermission)}, nil
}

// tryLoopback connects to itself, since a network whose loopback is down may still let it listen.
func tryLoopback() error {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	conn, err := net.DialTimeout("tcp", listener.Addr().String(), 5*time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}

// admit hands the socket's callers to NATS, which cannot listen on one itself, until it is closed.
func (d doors) admit(bus *embeddedNATS) {
	for d.socket != nil {
		caller, err := d.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(lookEvery) // it is out of files
			continue
		}
		inner, err := bus.InProcessConn()
		if err != nil {
			_ = caller.Close() // NATS is stopping
			continue
		}
		go relay(caller, inner)
		go relay(inner, caller)
	}
}

func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from) // however it ends, the connection is over
	_ = to.Close()
}

func (d doors) close() {
	if d.socket != nil {
		_ = d.socket.Close()
	}
}
