package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/system/wait"
	"github.com/taskledger/taskledger/projections"
)

const (
	// DefaultTail is how many bytes of a run's output are given.
	DefaultTail = api.MaxTail
	// maxTail bounds one read. The file has the rest.
	maxTail = 16 << 20
	// followEvery is how often a file that is being followed is looked at.
	followEvery = 100 * time.Millisecond
)

// Output says which run's output to read.
type Output struct {
	// ID is a run (run_003 or 3), or a task (task_003) for its latest run.
	ID projections.Ref
	// Wait is how long to wait for the run to end.
	Wait time.Duration
	// Tail is the most bytes wanted, from the end. The default is DefaultTail.
	Tail int64
}

// RunOutput is a run and the end of what it wrote. Its OutputSize is up to date.
type RunOutput struct {
	Run
	// Output is valid UTF-8, but may hold control characters.
	Output string `json:"output"`
	// Skipped counts the bytes just before Output that were left out.
	Skipped int64 `json:"skipped,omitempty"`
	// Missing says why the output cannot be had here, if it cannot.
	Missing string `json:"missing,omitempty"`
}

// Output gives the end of a run's output, at a cost that does not depend on its
// size. From another machine that is at most DefaultTail bytes, for as long as
// the writer remembers them.
func (c *Client) Output(ctx context.Context, output Output) (RunOutput, error) {
	part, _, err := c.outputAfter(ctx, output, 0)
	return part, err
}

// Follow yields the end of a run's output, and then what is added to it, until
// the run or ctx ends. The last part has the run's final status.
func (c *Client) Follow(ctx context.Context, output Output) iter.Seq2[RunOutput, error] {
	return func(yield func(RunOutput, error) bool) {
		for offset := int64(0); ; {
			part, next, err := c.outputAfter(ctx, output, offset)
			last := err != nil || part.Status != events.Running || !c.transport.Live()
			if ctx.Err() != nil {
				return
			}
			if last || next != offset {
				wantsMore := yield(part, err)
				if last || !wantsMore {
					return
				}
			}
			if err := wait.Sleep(ctx, followEvery); err != nil {
				return
			}
			output, offset = Output{ID: projections.Ref(part.ID.String()), Tail: maxTail}, next
		}
	}
}

// outputAfter reads the end of what lies beyond an offset, and gives the next.
func (c *Client) outputAfter(ctx context.Context, output Output, offset int64) (part RunOutput, next int64, err error) {
	if output.Tail < 0 || output.Tail > maxTail {
		return part, 0, commands.Invalid.Errorf("a tail of %d bytes is out of range", output.Tail).
			WithHint("Ask for at most 16 MiB, or read the run's output file.")
	}
	run, err := c.Run(ctx, output.ID, output.Wait)
	if err != nil {
		return part, 0, err
	}
	part.Run = *run
	tail, err := c.tailOf(ctx, run, offset, cmp.Or(output.Tail, DefaultTail))
	if err != nil {
		if run.OutputSize > 0 || run.Status == events.Lost {
			part.Missing = "the output cannot be read from here"
		}
		return part, offset, nil //nolint:nilerr // the run is worth having without it
	}
	part.OutputSize = max(run.OutputSize, tail.From+int64(len(tail.Data)))
	// A character that is cut in two is left out, or left for the next read.
	for i := 1; i < utf8.UTFMax && tail.From > offset && len(tail.Data) > 0 && !utf8.RuneStart(tail.Data[0]); i++ {
		tail.From, tail.Data = tail.From+1, tail.Data[1:]
	}
	for i := len(tail.Data) - 1; run.Status == events.Running && i >= max(len(tail.Data)-utf8.UTFMax, 0); i-- {
		if !utf8.FullRune(tail.Data[i:]) {
			tail.Data = tail.Data[:i]
		}
	}
	part.Output, part.Skipped = strings.ToValidUTF8(string(tail.Data), "\uFFFD"), max(tail.From-offset, 0)
	return part, tail.From + int64(len(tail.Data)), nil
}

var errElsewhere = errors.New("the output is not here")

// tailOf reads from the run's file if that is here, and else asks the writer.
func (c *Client) tailOf(ctx context.Context, run *Run, offset, limit int64) (api.Tail, error) {
	host, _ := os.Hostname()
	switch {
	case !c.transport.Live():
		return api.Tail{}, errElsewhere
	case c.IsHosted():
	case !c.transport.Remote() && run.User == "",
		run.Origin != nil && run.Origin.Host == host && run.OutputFile == c.OutputFile(run.ID):
		return c.readFile(run.ID, offset, limit)
	}
	shared, err := call(ctx, c, api.GetTail, api.Tail{Run: run.ID})
	if err != nil || shared.Run == 0 {
		return api.Tail{}, cmp.Or(err, errElsewhere)
	}
	tail, err := readTail(bytes.NewReader(shared.Data), int64(len(shared.Data)), max(offset-shared.From, 0), limit)
	tail.From += shared.From
	return tail, err
}

func (c *Client) outputDir() string {
	return filepath.Join(local.Folder(c.options.Dir).Runs(c.options.Ledger), c.options.List)
}

// OutputFile is where a run of this machine has its output. Only this path is
// ever opened: the one in a run's event comes from an agent, and is not trusted.
func (c *Client) OutputFile(run events.RunID) string {
	return filepath.Join(c.outputDir(), commands.OutputName(run))
}

func (c *Client) readFile(run events.RunID, offset, limit int64) (api.Tail, error) {
	file, err := os.OpenInRoot(c.outputDir(), commands.OutputName(run))
	if err != nil {
		return api.Tail{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return api.Tail{}, err
	}
	return readTail(file, info.Size(), offset, limit)
}

func readTail(source io.ReaderAt, size, offset, limit int64) (tail api.Tail, err error) {
	if offset > size {
		offset = max(size-DefaultTail, 0) // the middle of a very long output has been cut out
	}
	tail.From = max(offset, size-limit)
	tail.Data, err = io.ReadAll(io.NewSectionReader(source, tail.From, max(size-tail.From, 0)))
	return tail, err
}
