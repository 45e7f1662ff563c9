package importers

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// maxLine bounds the memory that one line of JSON Lines takes.
const maxLine = 32 << 20

// file is a text that can be read more than once.
type file struct {
	ctx  context.Context
	path string
	size int64
	open func() (io.ReadCloser, error)
	// progress, if set, is told how many bytes of lines have been read.
	progress func(done, total uint64)
	// sum is a checksum of what has been parsed. It is stored, so it leaves out credentials.
	sum uint32
}

func openFile(ctx context.Context, path string) (*file, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errUnreadable(err)
	case !info.Mode().IsRegular():
		return nil, commands.Invalid.Errorf("%s is not a regular file", path).
			WithHint("Save its content to a file, and import that.")
	case info.Size() > events.MaxImport:
		return nil, commands.TooLarge.Errorf("%s has %d bytes, and the limit is 1 GiB", path, info.Size()).
			WithHint("Split it into several files.")
	}
	return &file{
		ctx: ctx, path: path, size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(path) },
	}, nil
}

func errUnreadable(err error) error {
	return commands.Invalid.Errorf("%v", err).WithHint("Give the path of a file or folder that you can read.")
}

// fault refuses the file for what one of its lines holds.
func (f *file) fault(line int, format string, args ...any) error {
	return commands.Invalid.Errorf("%s: line %d: %s", f.path, line, fmt.Sprintf(format, args...)).
		WithHint("Nothing was imported. Mend that line, and import the file again.")
}

// line is one line that is not blank. Its text lasts until the next is read.
type line struct {
	number int
	text   []byte
	cut    bool // the line goes on past maxLine
}

// errEnough ends a reading of lines early.
var errEnough = errors.New("enough")

func (f *file) lines(visit func(line) error) error {
	content, err := f.open()
	if err != nil {
		return errUnreadable(err)
	}
	defer func() { _ = content.Close() }()
	reader := bufio.NewReaderSize(render.Reader(content), 1<<16)
	var buffer []byte
	var done uint64
	for next := (line{number: 1}); f.ctx.Err() == nil; {
		part, err := reader.ReadSlice('\n')
		done += uint64(len(part))
		if len(buffer)+len(part) > maxLine {
			next.cut = true
		} else if !next.cut {
			buffer = append(buffer, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return errUnreadable(err)
		}
		next.text = bytes.TrimSpace(buffer)
		if len(next.text) > 0 {
			if err := visit(next); err != nil {
				return err
			}
		}
		if last {
			return nil
		}
		if f.progress != nil {
			f.progress(done, uint64(f.size))
		}
		next, buffer = line{number: next.number + 1}, buffer[:0]
	}
	return errInterrupted()
}

func errInterrupted() error {
	return commands.Unavailable.Errorf("the import was interrupted").WithHint("Run it again to finish it.")
}

func (f *file) content() ([]byte, error) {
	content, err := f.open()
	if err != nil {
		return nil, errUnreadable(err)
	}
	defer func() { _ = content.Close() }()
	all, err := io.ReadAll(render.Reader(content))
	if err != nil {
		return nil, errUnreadable(err)
	}
	return all, nil
}

// document reads a file that is one JSON value.
func (f *file) document() (document, error) {
	content, err := f.content()
	if err != nil {
		return document{}, err
	}
	return f.parse(content, 1)
}

// document is a JSON value that starts at a line of a file.
type document struct {
	gjson.Result
	file *file
	text string
	line int
}

func (f *file) parse(content []byte, firstLine int) (document, error) {
	lineAt := func(offset int) int { return firstLine + bytes.Count(content[:offset], []byte("\n")) }
	if !utf8.Valid(content) {
		valid := len(content) - len(bytes.TrimLeftFunc(content, func(r rune) bool { return r != utf8.RuneError }))
		return document{}, f.fault(lineAt(valid), "it is not UTF-8")
	}
	if !json.Valid(content) {
		syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage)))
		return document{}, f.fault(lineAt(max(int(syntax.Offset)-1, 0)), "it is not JSON: %v", syntax)
	}
	f.sum = crc32.Update(f.sum, crc32.IEEETable, []byte(secrets.Mask(string(content))))
	whole := string(content)
	return document{Result: gjson.Parse(whole), file: f, text: whole, line: firstLine}, nil
}

// fault refuses the file for a value of the document.
func (d document) fault(at gjson.Result, format string, args ...any) error {
	return d.file.fault(d.line+bytes.Count([]byte(d.text[:min(at.Index, len(d.text))]), []byte("\n")), format, args...)
}
