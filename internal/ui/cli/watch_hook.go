package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/gofrs/flock"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// The pause before a failed hook runs again doubles from the first of these to the second.
const firstHookPause, lastHookPause = 500 * time.Millisecond, time.Minute

// runHook runs a command with an event on its standard input, until it exits 0 or ctx ends.
func (a *app) runHook(ctx context.Context, words []string, record *events.Record) error {
	for pause := firstHookPause; ; pause = min(2*pause, lastHookPause) {
		hook := exec.CommandContext(ctx, words[0], words[1:]...)
		hook.Stdin = io.MultiReader(bytes.NewReader(record.Raw), bytes.NewReader([]byte("\n")))
		hook.Stdout, hook.Stderr = a.stdout, a.stderr
		err := hook.Run()
		if err == nil || ctx.Err() != nil {
			return err
		}
		a.remark("The command failed on event %d (%s). It runs again in %s.",
			record.Seq, render.Line(err.Error()), pause)
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// placeWidth has room for any head. Each is padded to it, so that one write replaces the last.
const placeWidth = 86

// place is the file in which a watcher keeps the head of the last event that it has dealt with.
type place struct {
	file *os.File
	lock *flock.Flock
	// head is zero if the file is new.
	head events.Head
}

func openPlace(path string) (_ *place, err error) {
	// Windows lets nobody write to a locked file, so the lock has a file of its own.
	p := &place{lock: flock.New(path + ".lock")}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if p.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, commands.Invalid.Errorf("the place cannot be kept: %v", err).
			WithHint("Give --resume a file in a folder that you can write to.")
	}
	text, err := io.ReadAll(io.LimitReader(render.Reader(p.file), 4*placeWidth))
	if err != nil || len(bytes.TrimSpace(text)) > 0 && p.head.UnmarshalText(text) != nil {
		return nil, commands.Invalid.Errorf("%s does not hold a watcher's place, and was left as it is", path).
			WithHint("Give --resume a file of its own. To begin again, remove it.")
	}
	if locked, err := p.lock.TryLock(); !locked {
		return nil, errors.Join(err, commands.Invalid.Errorf("another watcher keeps its place in %s", path).
			WithHint("End that one, or give this one another file."))
	}
	// An editor may have saved it in a wider form.
	if err := p.keep(p.head); err != nil {
		return nil, err
	}
	return p, p.file.Truncate(placeWidth + 1)
}

func (p *place) keep(head events.Head) error {
	_, err := p.file.WriteAt(fmt.Appendf(nil, "%-*s\n", placeWidth, head), 0)
	return err
}

func (p *place) close() {
	_ = p.file.Close()
	_ = p.lock.Close()
}
