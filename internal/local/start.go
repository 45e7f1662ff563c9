package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/version"
)

// lockPoll is how often a lock that is held is tried again.
const lockPoll = 5 * time.Millisecond

// Lock is held by the one process that may open the folder's store. NATS has
// no lock of its own, and two servers would overwrite each other's events.
func (f Folder) Lock() *flock.Flock { return flock.New(f.Path("server.lock")) }

// Started is what a background server prints once it serves, or has failed to.
type Started struct {
	Error *commands.Error `json:"error,omitempty"`
}

func (s Started) err() error {
	switch {
	case s.Error == nil:
		return nil
	case s.Error.Code == commands.Unavailable:
		return &OutOfReach{Cause: s.Error}
	}
	return s.Error
}

// Launcher starts servers.
type Launcher struct {
	// Binary is the taskledger program.
	Binary string
	// Replace says that Binary is this program, so that it should take over
	// from a server of an older version.
	Replace bool
}

// Connect dials the folder's server, starting one if need be. It can fail with an *OutOfReach or
// a *Crashing.
func (f Folder) Connect(ctx context.Context, launcher Launcher) (*nats.Conn, error) {
	conn, address, err := f.Reach(ctx)
	if err == nil && (!launcher.Replace || !version.NewerThan(address.Version)) {
		return conn, nil
	} else if err == nil {
		conn.Close()
	} else if !errors.Is(err, ErrNoServer) {
		return nil, err
	}
	if err := f.Make(); err != nil {
		return nil, err
	}
	// Callers take turns, so that twenty at once start one server, and an old
	// client cannot slip its own in while a new one takes over.
	err = f.WithStartLock(ctx, func() error {
		for {
			conn, address, err = f.Reach(ctx)
			switch {
			case err == nil && launcher.Replace && version.NewerThan(address.Version):
				conn.Close()
				err = f.Shutdown(ctx)
			case !errors.Is(err, ErrNoServer):
				return err
			case f.locked():
				// A server is on its way in or out.
				err = awaitHolder(ctx)
			default:
				err = f.launch(ctx, launcher.Binary)
			}
			if err != nil {
				return err
			}
		}
	})
	return conn, err
}

// WithStartLock runs do while no other caller can start a server.
func (f Folder) WithStartLock(ctx context.Context, do func() error) error {
	turn := flock.New(f.Path("start.lock"))
	err := f.AsOwner(func() error {
		_, err := turn.TryLockContext(ctx, lockPoll)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("wait to start the server in %s: %w", f, err)
	} else if err != nil {
		return f.cannotStart(err)
	}
	defer func() { _ = turn.Close() }()
	return do()
}

// locked makes no file, and does not take another caller's look for a server.
func (f Folder) locked() bool {
	lock := flock.New(f.Lock().Path(), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	got, err := lock.TryRLock()
	return err == nil && !got
}

func awaitHolder(ctx context.Context) error {
	if err := wait.Sleep(ctx, lockPoll); err != nil {
		return fmt.Errorf("a server holds the ledger and does not answer: %w", err)
	}
	return nil
}

// launch starts a server in the background, and waits until it serves.
func (f Folder) launch(ctx context.Context, binary string) error {
	if err := f.checkCrashes(time.Now()); err != nil {
		return err
	}
	log, err := f.beginLog()
	if err != nil {
		return f.cannotStart(err)
	}
	defer func() { _ = log.Close() }()

	server := exec.Command(binary, "serve", "--background", "--dir", string(f))
	server.Stderr = log
	report, err := server.StdoutPipe()
	if err == nil {
		err = f.startServer(server)
	}
	if err != nil {
		return err
	}
	result := make(chan error, 1)
	go func() {
		var started Started
		if err := json.NewDecoder(report).Decode(&started); err != nil {
			result <- f.noteEarlyEnd(server.Wait())
			return
		}
		result <- started.err()
		_ = server.Wait() // so that a caller that lives on leaves no zombie
	}()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return fmt.Errorf("the server is still starting: %w", ctx.Err())
	}
}

// startServer starts the process as the folder's owner.
func (f Folder) startServer(server *exec.Cmd) error {
	// It must not keep the caller's folder in use, or act on the caller's settings.
	server.Dir, server.SysProcAttr = filepath.VolumeName(string(f))+string(filepath.Separator), Detached()
	o, other := f.otherOwner()
	server.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		// Another user could read the secrets in it.
		unwanted := other || strings.HasPrefix(variable, envvar.Prefix)
		return unwanted && !strings.HasPrefix(variable, envvar.Idle.Is(""))
	})
	if setting := backupSetting(); setting != "" {
		server.Env = append(server.Env, envvar.Backup.Is(setting))
	}
	if other && server.Err == nil {
		if o.start(server) != nil {
			return f.errOwner(o)
		}
	} else if err := server.Start(); err != nil {
		return commands.Unavailable.Errorf("cannot start a server: %v", err).
			WithHint("Put the taskledger program on PATH.")
	}
	return nil
}

// Shutdown asks the folder's server, if there is one, to leave, and waits until
// it has.
func (f Folder) Shutdown(ctx context.Context) error {
	if err := f.CheckAccess(); err != nil {
		return err
	}
	for f.Exists() && f.locked() {
		conn, _, err := f.Reach(ctx)
		if errors.Is(err, ErrNoServer) {
			if err := awaitHolder(ctx); err != nil {
				return err
			}
			continue
		} else if err != nil {
			return err
		}
		defer conn.Close()
		if err := conn.Publish(ShutdownSubject, nil); err != nil {
			return err
		}
		// Another client may start the next server at once, so the lock alone
		// does not tell that this one has gone.
		for !conn.IsClosed() || f.locked() && !f.answers() {
			if err := awaitHolder(ctx); err != nil {
				return err
			}
		}
		break
	}
	return nil
}

func (f Folder) answers() bool {
	conn, _, err := f.Dial()
	if err == nil {
		conn.Close()
	}
	return err == nil
}
