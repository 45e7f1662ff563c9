// Package embedded is the process that writes a folder's ledgers, on a NATS
// server embedded in it.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/live"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/version"
)

// DefaultIdle is how long a background server stays with no client and no lease.
const DefaultIdle = 10 * time.Minute

// lookEvery is how often the server checks whether it is still wanted.
const lookEvery = 250 * time.Millisecond

// lockPatience is how long to wait for the folder's lock. A client holds it briefly to see whether
// a server runs, and a killed server until it has exited.
const lockPatience = 500 * time.Millisecond

// errFolderGone ends the server. A caller that tries again then finds out what is there now.
var errFolderGone = dispatch.Retryable(errors.New("the ledger's folder was moved or removed"))

// Options say how to serve a folder.
type Options struct {
	Folder local.Folder
	// Idle ends the server after so long with no client and no lease. Zero is never.
	Idle time.Duration
	// Background says that a client started the server, and that `serve --listen` may take over.
	Background bool
	// Ready is called once clients can connect.
	Ready func(local.Address)
	// Prepare, if set, may set up the dispatcher before the first request.
	Prepare func(*live.Ledgers)
	Log     *slog.Logger
}

// Serve runs until ctx ends, a client asks it to leave, it is idle, or it fails.
func Serve(ctx context.Context, options Options) error {
	err := serve(ctx, options)
	if errors.Is(err, syscall.ENOSPC) {
		return storage.DiskFull(err.Error())
	}
	return err
}

func serve(ctx context.Context, options Options) error {
	folder := options.Folder
	if err := folder.CheckOwner(); err != nil {
		return err
	}
	if err := folder.Make(); err != nil {
		return err
	}
	present, unlock, err := lock(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	// A caller that finds an address left behind gets no answer, and starts a server.
	withdraw := func() {
		if present() == nil {
			_ = folder.Withdraw()
		}
	}
	defer withdraw()
	doors, err := openDoors(folder, options.Log)
	if err != nil {
		return err
	}
	defer doors.close()
	if err := folder.MarkFormat(); err != nil {
		return err
	}
	ledgers, err := inspect(folder)
	if err != nil {
		return err
	}
	bus, err := startNATS(folder.ServerName(), folder.Store(), doors.loopback, newLogger(options.Log))
	if err != nil {
		return err
	}
	defer bus.stop()
	go doors.admit(bus)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	writers := openWriters(ctx, stop, bus, present, ledgers, options)
	defer writers.close()
	if _, err := bus.service.Subscribe(local.ShutdownSubject, func(*nats.Msg) { stop(nil) }); err != nil {
		return err
	}
	if options.Prepare != nil {
		options.Prepare(writers.live)
	}
	if _, err := writers.requests.Listen("*"); err != nil {
		return err
	}

	address := local.Address{
		URL: folder.SocketURL(), User: agentUser, Password: bus.agentPassword,
		PID: os.Getpid(), Dir: string(folder), Version: version.Version, Foreground: !options.Background,
	}
	if doors.loopback {
		address.URL = bus.ClientURL()
	}
	if err := folder.Announce(address); err != nil {
		return err
	}
	options.Log.Info("serving", "url", address.URL, "dir", address.Dir, "version", address.Version)
	options.Ready(address)

	idle, busy := options.Idle, func() bool { return bus.agents() > 0 || writers.leased() }
	if doors.confined && idle > 0 {
		// To stay would lock out the callers outside the sandbox.
		idle, busy = lookEvery/2, func() bool { return bus.agents() > 0 }
	}
	watch(ctx, stop, idle, present, busy, bus)
	withdraw()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) && !errors.Is(cause, errFolderGone) {
		return cause
	}
	options.Log.Info("leaving", "reason", context.Cause(ctx))
	return nil
}

// lock takes the folder for this process. It returns a check that the folder's
// path still leads to what was locked.
func lock(ctx context.Context, folder local.Folder) (present func() error, unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := folder.Lock()
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil, commands.Unavailable.Errorf("another server already has the ledger in %s", folder).
			WithHint("Use that one, or end it with `taskledger shutdown`.")
	} else if err != nil {
		return nil, nil, fmt.Errorf("lock the ledger: %w", err)
	}
	unlock = func() { _ = lock.Close() }
	locked, err := lock.Stat()
	if err == nil {
		// Callers would take the address of a killed server for that of one that they cannot reach.
		err = folder.Withdraw()
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return func() error {
		if now, err := os.Stat(lock.Path()); err != nil || !os.SameFile(locked, now) {
			return errFolderGone
		}
		return nil
	}, unlock, nil
}

// watch returns once ctx has ended, and ends it when the server is not wanted.
func watch(
	ctx context.Context, stop context.CancelCauseFunc, idle time.Duration,
	present func() error, busy func() bool, bus *embeddedNATS,
) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	lastUsed, lastSeen := time.Now(), uint64(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-bus.logger.frozen:
			stop(fmt.Errorf("NATS could not write: %s", bus.logger.writeError()))
			bus.streams().JetStream.Conn().Close() // the append would wait in vain
		case <-ticker.C:
		}
		// A CLI call can connect and leave between two looks, so requests are counted too.
		if seen := bus.service.Stats().InMsgs; seen != lastSeen || busy() {
			lastUsed, lastSeen = time.Now(), seen
		}
		if err := present(); err != nil {
			stop(err)
		} else if idle > 0 && time.Since(lastUsed) > idle {
			stop(fmt.Errorf("idle for %s: %w", idle, context.Canceled))
		}
	}
}
