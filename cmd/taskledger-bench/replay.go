package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/testkit/storetest"
)

func init() { suites["replay"] = replaySuite }

func replaySuite(b *bench) {
	dir := b.worked(b.size(250_000))
	folder := local.Folder(dir)
	js, stop, err := storetest.Serve(local.Folder(b.worked(b.size(250_000))).Store())
	check(err)
	b.later(stop)
	stream := must(js.Stream(b.ctx, natslog.StreamName(api.DefaultLedger)))
	n := int(stream.CachedInfo().State.Msgs)

	var consumer, overNATS, full, fromSnapshot, verify []time.Duration
	start := func() time.Duration { return timed(func() { b.cli(dir, "lists") }) }
	for range 3 {
		consumer = append(consumer, timed(func() { b.drain(stream, n) }))
		overNATS = append(overNATS, timed(func() {
			must(engine.Open(b.ctx, must(natslog.OpenExternal(b.ctx, js, api.DefaultLedger, natslog.Options{})),
				engine.Options{}))
		}))
		check(os.Remove(folder.Snapshot(api.DefaultLedger)))
		full = append(full, start())
		check(folder.Shutdown(b.ctx))
		fromSnapshot = append(fromSnapshot, start())
		verify = append(verify, timed(func() { b.cli(dir, "verify") }))
		check(folder.Shutdown(b.ctx))
	}
	bare, replayed := rate(n, percentile(consumer, 50)).named("ordered consumer"), percentile(full, 50)
	atLeast(fmt.Sprintf("start by full replay with verification, %d events", n), rate(n, replayed), bare, 0.8)
	compared("the same through a consumer, as on an external NATS system", rate(n, percentile(overNATS, 50)), bare)
	compared("`verify`", rate(n, percentile(verify, 50)), bare)
	atMost("start from a snapshot", took(percentile(fromSnapshot, 50)), took(replayed).named("full replay"), 0.25)

	export := filepath.Join(b.folder(), "export.jsonl")
	cmd := b.command(dir, "export")
	file := must(os.Create(export))
	cmd.Stdout = file
	compared("`export`", rate(n, timed(func() { check(errors.Join(cmd.Run(), file.Close())) })), bare)
	restored := b.ledger()
	restore := timed(func() { b.cli(restored, "restore", export) })
	compared("`restore`", rate(n, restore), bare)
	atMost("`redact` of one text", took(b.redactOne(restored)), took(restore).named("`restore`"), 1.5)
}

// redactOne times the redaction of a text in a ledger's last event, which is the slowest to find.
func (b *bench) redactOne(dir string) time.Duration {
	const secret = "hunter2-of-staging"
	b.cli(dir, "create", "Use "+secret)
	cmd := b.command(dir, "redact", "-", "--json")
	cmd.Stdin = strings.NewReader(secret)
	return timed(func() {
		if out := output(cmd); !strings.HasPrefix(string(out), `{"events":1,`) {
			check(fmt.Errorf("redact gave %s", out))
		}
	})
}

// drain receives n messages, and does nothing with them.
func (b *bench) drain(stream jetstream.Stream, n int) {
	messages := must(must(stream.OrderedConsumer(b.ctx, jetstream.OrderedConsumerConfig{})).
		Messages(jetstream.PullMaxMessages(2000)))
	defer messages.Stop()
	for range n {
		must(messages.Next())
	}
}
