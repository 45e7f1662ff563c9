package main

import (
	"os"
	"strconv"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/local"
)

func init() { suites["backups"] = backups }

func backups(b *bench) {
	b.later(func() { _ = os.Unsetenv(string(envvar.Backup)) })
	rates := b.contest(256, guarded(true), guarded(false))
	atLeast("create, claim, complete by 256, masked and backed up", rates[0], rates[1].named("neither"), 0.95)

	check(os.Setenv(string(envvar.Backup), "off"))
	dir := b.worked(b.size(100_000))
	b.backUp()
	c := b.client(dir, "bench")
	must(c.Create(b.ctx, commands.Create{Subject: roundSubject}))
	var export byteCount
	head := must(c.Export(b.ctx, &export))
	c.Close()
	check(local.Folder(dir).Shutdown(b.ctx))
	made := must(local.Folder(dir).BackupsOf("main", ""))[0]
	b.cli(dir, "verify", made.Path, "--head", head.String())
	kibibytes := func(n int64) figure { return figure{float64(n), strconv.FormatInt(n>>10, 10) + " KiB"} }
	atMost("backup of "+strconv.FormatUint(head.Seq, 10)+" events", kibibytes(must(os.Stat(made.Events())).Size()),
		kibibytes(int64(export)).named("export"), 0.333)
}

// backUp has the servers that start from now on make backups, in a scratch folder.
func (b *bench) backUp() { check(os.Setenv(string(envvar.Backup), b.folder())) }

// guarded is a fleet with masking and backups, or with neither.
func guarded(on bool) func(*bench) func(int) round {
	return func(b *bench) func(int) round {
		check(os.Setenv(string(envvar.Backup), "off"))
		if on {
			b.backUp()
		}
		dir := b.ledger()
		return func(agent int) round {
			c := must(client.Open(client.Options{
				Dir: dir, Agent: "agent" + strconv.Itoa(agent), Binary: b.binary, Timeout: 5 * time.Minute,
				AllowSecrets: !on,
			}))
			b.later(c.Close)
			return b.round(c)
		}
	}
}

type byteCount int64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}
