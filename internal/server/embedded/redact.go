package embedded

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/redact"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/internal/storage/snapshot"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// redaction is one request to take a text out of a ledger.
type redaction struct {
	*writers
	api.Redaction
	scope  dispatch.Scope
	writer *engine.Engine
	// superseded is the backup of the stream that was replaced. The new stream's has all its events.
	superseded string
}

// redact provides api.Redact. The files beside the stream are searched even if no event has the
// text, so that running it again finishes one that was killed.
func (w *writers) redact(ctx context.Context, scope dispatch.Scope, request api.Redaction) (api.Redacted, error) {
	search, err := rewrite.NewRedactor(request)
	if err != nil {
		return api.Redacted{}, err
	}
	w.redacting.Lock()
	defer w.redacting.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.ctx, cancel)()

	r := redaction{writers: w, Redaction: request, scope: scope}
	if r.writer, err = w.engine(scope.LedgerName, true); err != nil {
		return api.Redacted{}, err
	}
	needed, err := r.search(ctx, search)
	result := search.Result
	if err == nil && needed {
		result, err = r.rewrite(ctx)
	}
	if err != nil {
		return api.Redacted{}, err
	}
	files, filesErr := r.cleanFiles(search.Target())
	backups, backupsErr := r.cleanBackups(ctx, result.Events > 0)
	if err := errors.Join(filesErr, backupsErr); err != nil {
		// It is not the ledger that is damaged, if anything is, so the cause's code is dropped.
		return api.Redacted{}, cmp.Or(ctx.Err(), errors.New("the redaction is not finished: "+err.Error()+
			"; mend or remove that, and run it again"))
	}
	result.Files = append(files, backups...)
	return result, nil
}

func (r *redaction) env() rewrite.Env {
	return rewrite.Env{
		Actor: r.scope.Env.Actor, User: r.scope.Env.User, Now: events.TimeOf(time.Now()), NewID: engine.NewID,
	}
}

// search reports whether the stream is to be rewritten. It reads no further than it must to tell.
func (r *redaction) search(ctx context.Context, search *rewrite.Redactor) (needed bool, _ error) {
	source, err := r.writer.Reread(ctx)
	if err != nil {
		return false, err
	}
	errFound := errors.New("found")
	err = r.read(ctx, source, search, func([]events.Record) error {
		if search.Result.Events > 0 && !r.DryRun {
			return errFound
		}
		return nil
	})
	if errors.Is(err, errFound) {
		return true, nil
	}
	if err := cmp.Or(err, search.Err()); err != nil || r.DryRun || len(search.Result.Left) > 0 {
		return false, err
	}
	// A command that a crash cut off is in the stream, and in no history.
	holding, err := search.Target().InFiles(true, filesOf(r.options.Folder, r.scope.LedgerName).Dir())
	return len(holding) > 0, err
}

// read hands take each command that source has yet to read, redacted.
func (r *redaction) read(
	ctx context.Context, source *storage.Journal, redactor *rewrite.Redactor, take func([]events.Record) error,
) error {
	return source.CatchUp(ctx, func(command []events.Record) error {
		for i := range command {
			if err := redactor.Redact(&command[i]); err != nil {
				return err
			}
		}
		r.scope.Progress(command[0].Seq, max(command[0].Seq, r.scope.Head.Seq))
		return take(command)
	})
}

// rewrite copies the ledger while its writer goes on. Callers wait only for what came meanwhile,
// and for the switch.
func (r *redaction) rewrite(ctx context.Context) (api.Redacted, error) {
	folder, name := r.options.Folder, r.scope.LedgerName
	defer func() { _ = os.RemoveAll(folder.Path(workDir)) }() // or else the next server does
	redactor, err := rewrite.NewRedactor(r.Redaction)
	if err != nil {
		return api.Redacted{}, err
	}
	source, err := r.writer.Reread(ctx)
	if err != nil {
		return api.Redacted{}, err
	}
	built, err := beginLedger(ctx, folder, name)
	if err != nil {
		return api.Redacted{}, err
	}
	defer built.bus.stop()
	copied := redactedCopy{newLedger: built, ledger: replay.Empty()}
	take := func(command []events.Record) error { return copied.take(ctx, command) }
	// The second round takes what came during the first.
	for range 2 {
		if err := r.read(ctx, source, redactor, take); err != nil {
			return api.Redacted{}, err
		}
	}
	var vouchers []events.Record
	follower := r.followerOf(name)
	err = r.switchOver(func() (err error) {
		if err := cmp.Or(r.writer.Damage(), r.read(ctx, source, redactor, take)); err != nil {
			return err
		}
		if head := r.writer.Ledger().Head; copied.ledger.Head != head {
			return &events.Damage{Seq: head.Seq, Reason: "is not the event that was acknowledged"}
		}
		if vouchers, err = redactor.End(r.env(), r.scope.Env.List); err != nil {
			return err
		}
		if err := copied.finish(ctx, vouchers, source); err != nil {
			return err
		}
		built.bus.stop()
		return move(folder.Path(workDir), folder.Path(doomedDir, name))
	})
	if err == nil {
		r.superseded = follower.Last()
		r.requests.Publish(name, vouchers)
		r.live.Feeds.Publish(name, vouchers)
	}
	return redactor.Result, err
}

// redactedCopy keeps the state of the new ledger too, so that its writer starts from a snapshot.
type redactedCopy struct {
	*newLedger
	ledger   *replay.Ledger
	receipts projections.Receipts
}

func (c *redactedCopy) take(ctx context.Context, command []events.Record) error {
	for i := range command {
		c.ledger.Apply(&command[i])
		if err := c.add(ctx, command[i]); err != nil {
			return err
		}
	}
	c.receipts.Add(projections.ReceiptOf(command))
	return nil
}

func (c *redactedCopy) finish(ctx context.Context, vouchers []events.Record, source *storage.Journal) error {
	for i := range vouchers {
		if err := c.take(ctx, vouchers[i:i+1]); err != nil {
			return err
		}
	}
	if err := c.end(ctx, c.ledger); err != nil {
		return err
	}
	if tokens := source.Tokens(); len(tokens) > 0 {
		if err := c.journal.MarkTokens(ctx, tokens); err != nil {
			return err
		}
	}
	saved := snapshot.Snapshot{Cursor: c.journal.Cursor(), Receipts: c.receipts.All(), Ledger: c.ledger}
	return saved.Save(c.folder.Snapshot(c.name))
}

// cleanFiles takes the text out of all that the server keeps of the ledger beside its stream.
func (r *redaction) cleanFiles(target redact.Target) (holding []string, err error) {
	folder, name := r.options.Folder, r.scope.LedgerName
	kept := dated(folder.Path(keptDir), name)
	if !r.DryRun {
		r.live.Dispatcher.EditTails(name, target.Blot)
		// A snapshot packs its texts, and is of no use without its stream.
		for _, old := range kept {
			path := local.Folder(old).Snapshot(name)
			err = errors.Join(err, os.RemoveAll(path), os.RemoveAll(path+".new"))
		}
	}
	unfinished := dated(filepath.Join(folder.Store(), "unfinished"), natslog.StreamName(name))
	paths := append(append(kept, unfinished...), folder.Log(), folder.Runs(name))
	holding, failed := target.InFiles(r.DryRun, paths...)
	return holding, errors.Join(err, failed)
}

// dated lists what is in dir under a name and a time.
func dated(dir, name string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), name+"-????????T??????.???Z") // a ledger's name is no pattern
	for i := range paths {
		paths[i] = filepath.Join(dir, paths[i])
	}
	return paths
}
