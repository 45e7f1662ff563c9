package client

import (
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/internal/transport/httpclient"
	"github.com/taskledger/taskledger/internal/transport/inprocess"
	"github.com/taskledger/taskledger/internal/transport/natsbus"
)

// newTransport is the one place that chooses how a client reaches its ledger.
func newTransport(o Options) (transport.Transport, error) {
	if o.Export != nil {
		return inprocess.Export(o.Export), nil
	}
	if o.URL != "" {
		return httpclient.New(o.team(), o.Ledger, o.Timeout)
	}
	served := inprocess.EmptyUntilWritten(natsbus.NewClient(natsbus.Options{
		Ledger:   o.Ledger,
		Folder:   local.Folder(o.Dir),
		Remote:   local.Remote(o.Remote()),
		Launcher: local.Launcher{Binary: o.Binary, Replace: o.TakeOver},
		Timeout:  o.Timeout,
	}))
	return inprocess.OrFiles(served, local.Folder(o.Dir), o.Ledger), nil
}
