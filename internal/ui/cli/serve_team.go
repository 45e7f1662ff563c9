package cli

import (
	"context"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/embedded"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/internal/transport/inprocess"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
	"github.com/taskledger/taskledger/internal/ui/gateway"
)

// relayTimeout outlasts a failover, and ends before a client's own patience does.
const relayTimeout = 25 * time.Second

// backend gives HTTP callers the ledgers that this process writes, or else the one on a NATS
// system, whichever process writes that.
func (v *service) backend(options client.Options) gateway.Backend {
	if options.NATS == "" {
		reach := func(ledger string) transport.Transport {
			return inprocess.Writer(v.ledgers.Dispatcher, &v.ledgers.Feeds, ledger)
		}
		return gateway.Backend{Reach: reach, Sole: true, Healthy: v.attached.Load}
	}
	bus := natsbus.NewClient(natsbus.Options{
		Ledger: options.Ledger, Folder: local.Folder(options.Dir), Remote: local.Remote(options.Remote()),
		Timeout: relayTimeout,
	})
	reach := func(ledger string) transport.Transport {
		if ledger != options.Ledger {
			return nil
		}
		return bus
	}
	return gateway.Backend{Reach: reach, Healthy: v.attached.Load}
}

// takeOver serves a folder in place of its background server. It keeps callers from starting
// another until it is ready.
func takeOver(ctx context.Context, options embedded.Options) error {
	folder := options.Folder
	if err := folder.Make(); err != nil {
		return err
	}
	ready, ended := make(chan local.Address, 1), make(chan error, 1)
	announce := options.Ready
	options.Ready = func(address local.Address) { ready <- address }
	starting, cancel := context.WithTimeout(ctx, client.DefaultTimeout)
	defer cancel()
	err := folder.WithStartLock(starting, func() error {
		if !folder.InForeground() {
			if err := folder.Shutdown(starting); err != nil {
				return err
			}
		}
		go func() { ended <- embedded.Serve(ctx, options) }()
		select {
		case err := <-ended:
			ended <- err
			return nil
		case address := <-ready:
			err := folder.MarkListening()
			if err == nil {
				announce(address)
			}
			return err
		}
	})
	if err != nil {
		return err
	}
	return <-ended
}
