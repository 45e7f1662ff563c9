package process

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

const (
	// Output is removed only from a list that has more than keepBytes of it, and
	// only once it is older than keepFor.
	keepBytes = 1 << 30
	keepFor   = 30 * 24 * time.Hour
	// leastBytes is the room that even a short file takes.
	leastBytes = 4 << 10
	// pruneFor bounds the delay to the run whose turn it is to prune.
	pruneFor = 3 * time.Second
)

func createOutput(c *client.Client, run events.RunID) (file *os.File, err error) {
	folder := local.Folder(c.Options().Dir)
	err = folder.AsOwner(func() error {
		file, err = createIn(folder, c.OutputFile(run))
		return err
	})
	return file, err
}

func createIn(folder local.Folder, path string) (*os.File, error) {
	create := func() (*os.File, error) {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	}
	file, err := create()
	switch {
	case err == nil:
		return file, nil
	case errors.Is(err, fs.ErrExist):
		// The file that is there is from a ledger that the folder used before a connect or a restore.
		err = os.Rename(path, path+time.Now().UTC().Format(".20060102T150405.000Z"))
	default:
		// The folder of a ledger on an external system may not exist yet.
		err = folder.Make()
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
	}
	if err != nil {
		return nil, err
	}
	return create()
}

// PruneDaily prunes the list's output, unless any process has done so today.
func PruneDaily(ctx context.Context, c *client.Client) {
	dir := filepath.Dir(c.OutputFile(1))
	stamp := filepath.Join(dir, ".pruned")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < 24*time.Hour {
		return
	}
	err := local.Folder(c.Options().Dir).AsOwner(func() error { return os.WriteFile(stamp, []byte("\n"), 0o600) })
	if err == nil {
		prune(ctx, c, dir)
	}
}

// prune removes old output, the oldest first, until the rest fits keepBytes. In
// any doubt a file stays.
func prune(ctx context.Context, c *client.Client, dir string) {
	entries, _ := os.ReadDir(dir)
	var total int64
	var old []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += max(info.Size(), leastBytes)
			if time.Since(info.ModTime()) > keepFor {
				old = append(old, info)
			}
		}
	}
	slices.SortFunc(old, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	ctx, cancel := context.WithTimeout(ctx, pruneFor)
	defer cancel()
	for _, file := range old {
		if total <= keepBytes || ctx.Err() != nil {
			return
		}
		if !spent(ctx, c, file.Name()) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, file.Name())); err == nil {
			total -= max(file.Size(), leastBytes)
		}
	}
}

// spent reports whether a file is the output of a run that has ended, and whose
// task, if it has one, is finished.
func spent(ctx context.Context, c *client.Client, name string) bool {
	id, ok := events.ParseRunID(strings.TrimSuffix(name, filepath.Ext(name)))
	if !ok || name != commands.OutputName(id) {
		return false
	}
	run, err := c.Run(ctx, projections.Ref(id.String()), 0)
	switch {
	case err != nil, run.Status == events.Running:
		return false
	case run.Task == 0:
		return true
	}
	task, err := c.Get(ctx, replay.Get{ID: projections.Ref(run.Task.String())})
	return err == nil && !task.Status.Open()
}
