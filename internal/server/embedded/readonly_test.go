package embedded_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/readonly"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

// eventsIn asks the files, and not the server, how many events the ledger has.
func (l *ledger) eventsIn(files *dispatch.Dispatcher) (uint64, error) {
	request := dispatch.Request{Ledger: api.DefaultLedger, Operation: api.Verify.Name, Body: []byte("{}")}
	reply := files.Do(l.Context(), request, func(_, _ uint64) {})
	if reply.Error != nil {
		return 0, reply.Error
	}
	return reply.Result.(replay.Verified).Events, nil
}

func (l *ledger) files() *dispatch.Dispatcher { return readonly.New(l.folder, api.DefaultLedger) }

// planOf stores one command of so many events.
func planOf(t *testing.T, c *client.Client, events, size int) error {
	task := commands.Step{Create: commands.Create{Subject: "Planned", Description: strings.Repeat("x", size)}}
	_, err := c.Plan(t.Context(), commands.Plan{Tasks: slices.Repeat([]commands.Step{task}, events)})
	return err
}

func TestTheFilesOfABusyLedgerShowWholeCommandsAndAllThatWereAcknowledged(t *testing.T) {
	t.Parallel()
	const commandCount, perCommand = 40, 10
	l := newLedger(t)
	var acknowledged atomic.Uint64
	var writer errgroup.Group
	var done atomic.Bool
	writer.Go(func() error {
		defer done.Store(true)
		for range commandCount {
			// Together they fill more than one block.
			if err := planOf(t, l.client, perCommand, 25_000); err != nil {
				return err
			}
			acknowledged.Add(perCommand)
		}
		return nil
	})
	follower := l.files()
	for last := false; !last; {
		last = done.Load()
		for _, files := range []*dispatch.Dispatcher{follower, l.files()} {
			least := acknowledged.Load()
			if got, err := l.eventsIn(files); err != nil || got < least || got%perCommand != 0 {
				t.Errorf("got %d events, with %d acknowledged: %v", got, least, err)
			}
		}
	}
	l.check(writer.Wait())
}

func TestTheFilesTellACutCommandFromDamage(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.create(1, 2, 0)
	before := l.read(l.folder.HeadFile("main"))
	l.check(planOf(t, l.client, 5, 1000))
	l.crash()
	block := l.stream("msgs", "1.blk")
	whole := l.read(block)

	// After a power cut, the head file may be behind.
	after := l.read(l.folder.HeadFile("main"))
	l.check(os.WriteFile(l.folder.HeadFile("main"), before, 0o600))
	if got := testbed.Must(l.eventsIn(l.files()))(t); got != 7 {
		t.Errorf("got %d events with an old head file", got)
	}
	cut := whole[:len(whole)-1500]
	l.check(os.WriteFile(block, cut, 0o600))
	if got := testbed.Must(l.eventsIn(l.files()))(t); got != 2 || !bytes.Equal(l.read(block), cut) {
		t.Errorf("got %d events of a command that was cut off, or the block was changed", got)
	}
	l.check(os.WriteFile(l.folder.HeadFile("main"), after, 0o600))
	if _, err := l.eventsIn(l.files()); !errors.Is(err, commands.Damaged) {
		t.Errorf("an acknowledged command that was cut off gave %v", err)
	}
}
