package local

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/system/disk"
)

// reachPatience is how long a server that takes no connection has to let go of the folder. One that
// was killed does so sooner, and so does one that serves a single call in a sandbox.
const reachPatience = 700 * time.Millisecond

// SandboxHint is the way round a sandbox.
const SandboxHint = "In a sandbox, use the ledger's MCP tools or run this outside it."

// OutOfReach says that the caller can neither reach a server nor start one. The ledger's files may
// still be readable.
type OutOfReach struct {
	Cause *commands.Error
	// Running says that there is a server, for others.
	Running bool
	// Lasting says that the cause is who or where the caller is, so that waiting is of no use.
	Lasting bool
}

func (e *OutOfReach) Error() string { return e.Cause.Error() }

// Unwrap returns the cause.
func (e *OutOfReach) Unwrap() error { return e.Cause }

func lasting(cause *commands.Error) *OutOfReach { return &OutOfReach{Cause: cause, Lasting: true} }

// Reach is Dial, but gives an *OutOfReach for a server that runs where the caller cannot connect.
func (f Folder) Reach(ctx context.Context) (*nats.Conn, Address, error) {
	for began, tries := time.Now(), 1; ; tries++ {
		conn, address, err := f.Dial()
		// A server that leaves takes its address away first, and the next one clears what was left.
		failed, announced := errors.AsType[*dialError](err)
		if !announced || failed.silent || !f.locked() {
			return conn, address, err
		}
		// A single failure may be from before this server began.
		if errors.Is(failed.port, fs.ErrPermission) || time.Since(began) > reachPatience && tries > 2 {
			return nil, address, f.errCutOff(failed)
		}
		if err := awaitHolder(ctx); err != nil {
			return nil, address, err
		}
	}
}

func (f Folder) errCutOff(failed *dialError) error {
	// The socket's path may be a short stand-in, which would mean nothing to the reader.
	why, hint := failed.socket, SandboxHint
	if errno, ok := errors.AsType[syscall.Errno](why); ok {
		why = errno
	}
	if !errors.Is(why, fs.ErrPermission) {
		hint = "Run `taskledger shutdown` where the server was started, and try again."
	}
	cause := commands.Unavailable.
		Errorf("the ledger's server runs, but cannot be reached from here, by its port or by %s: %v", socketFile, why).
		WithHint("%s Queries work here too.", hint)
	return &OutOfReach{Cause: cause, Running: true, Lasting: true}
}

// cannotStart explains a failure to write what a server's start needs.
func (f Folder) cannotStart(err error) error {
	if _, coded := errors.AsType[*commands.Error](err); coded {
		return err
	}
	cause := commands.Unavailable.Errorf("no server is running, and none can start: %v", err)
	switch {
	case errors.Is(err, syscall.ENOSPC):
		cause.Message = "the disk is full, so " + cause.Message
		return &OutOfReach{Cause: cause.WithHint("Make room there, then try again. Nothing is lost.")}
	case errors.Is(err, fs.ErrPermission):
		return f.errDenied(err)
	case errors.Is(err, syscall.EROFS):
		return lasting(cause.WithHint("Commands need a folder that can be written. %s", SandboxHint))
	}
	return &OutOfReach{Cause: cause.WithHint("Check the disk's free space, quota and health.")}
}

// Obstacle says why a call would not now start a server in a folder where none answers, as far as
// that can be told without trying. It is nil if nothing is in the way.
func (f Folder) Obstacle() *OutOfReach {
	if !f.Exists() {
		return nil
	}
	if f.locked() {
		_, err := os.Stat(f.Path(addressFile))
		cause := commands.Unavailable.Errorf("a server or a repair holds the ledger, and does not answer").
			WithHint("It may be starting, leaving or paused. Its log is %s.", f.Log())
		return &OutOfReach{Cause: cause, Running: err == nil}
	}
	if _, err := f.Format(); err != nil {
		return &OutOfReach{Cause: commands.AsError(err)}
	}
	if crashing, ok := errors.AsType[*Crashing](f.checkCrashes(time.Now())); ok {
		return crashing.OutOfReach()
	}
	if f.forbidsListening() {
		cause := commands.Unavailable.Errorf("no server is running, and none can listen here")
		return lasting(cause.WithHint("%s Queries work here too.", SandboxHint))
	}
	err := f.AsOwner(f.writable)
	if free, known := disk.Free(string(f)); err == nil && known && free == 0 {
		err = syscall.ENOSPC
	}
	if err == nil {
		return nil
	}
	obstacle, _ := errors.AsType[*OutOfReach](f.cannotStart(err))
	return obstacle
}

// forbidsListening reports whether a sandbox allows neither a port nor the folder's socket.
func (f Folder) forbidsListening() bool {
	port, portErr := net.Listen("tcp", "127.0.0.1:0")
	if portErr == nil {
		_ = port.Close()
		return false
	}
	socket, socketErr := f.dialSocket()
	if socketErr == nil {
		_ = socket.Close()
	}
	return errors.Is(socketErr, syscall.EPERM)
}
