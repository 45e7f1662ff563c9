// Package natsfile knows the files in which nats-server keeps a stream. It reads
// them without NATS, which skips a bad record in silence or cuts the file there,
// and it fsyncs them. It never changes them.
package natsfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/minio/highwayhash"

	"github.com/taskledger/taskledger/internal/storage"
)

// Account is the NATS account that holds an embedded server's streams.
const Account = "LEDGER"

const metaSumFile = "meta.sum"

// Files is a stream as it lies in an embedded server's store.
type Files struct {
	Store  string // the server's store folder
	Stream string // the stream's name
}

// Streams names the streams in a store folder.
func Streams(store string) []string {
	entries, _ := os.ReadDir(Files{Store: store}.Dir()) // a new store has none
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Dir is the stream's folder.
func (f Files) Dir() string { return filepath.Join(f.Store, "jetstream", Account, "streams", f.Stream) }

// MetaPath is the file of the stream's settings. NATS ignores a stream without one.
func (f Files) MetaPath() string { return f.path("meta.inf") }

// HiddenMetaPath is where that file is while a damaged stream is hidden from NATS.
func (f Files) HiddenMetaPath() string { return f.path("meta.inf.damaged") }

func (f Files) path(name string) string { return filepath.Join(f.Dir(), name) }

type block struct {
	stream, path string
	index        int
}

func (f Files) block(index int) block {
	return block{f.Stream, filepath.Join(f.path("msgs"), strconv.Itoa(index)+".blk"), index}
}

func (f Files) blocks() ([]block, error) {
	entries, err := os.ReadDir(f.path("msgs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var blocks []block
	for _, entry := range entries {
		number, ok := strings.CutSuffix(entry.Name(), ".blk")
		if index, err := strconv.Atoi(number); ok && err == nil {
			blocks = append(blocks, f.block(index))
		}
	}
	slices.SortFunc(blocks, func(a, b block) int { return cmp.Compare(a.index, b.index) })
	return blocks, nil
}

// read fills buffer with the block, and returns its intact records.
func (b block) read(buffer *bytes.Buffer) (iter.Seq[rawRecord], error) {
	file, err := os.Open(b.path)
	if err != nil {
		return nil, err
	}
	buffer.Reset()
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = buffer.ReadFrom(file)
	return intactRecords(buffer.Bytes(), blockSum(b.stream, b.index)), errors.Join(err, file.Close())
}

// Messages yields every message that passes its checksum, gaps or not.
func (f Files) Messages() iter.Seq2[storage.Message, error] {
	return func(yield func(storage.Message, error) bool) {
		blocks, err := f.blocks()
		for ; err == nil && len(blocks) > 0; blocks = blocks[1:] {
			var records iter.Seq[rawRecord]
			records, err = blocks[0].read(new(bytes.Buffer))
			if err != nil {
				break
			}
			for record := range records {
				if !yield(record.message(), nil) {
					return
				}
			}
		}
		if err != nil {
			yield(storage.Message{}, err)
		}
	}
}

// MayHaveID reports whether id is the stream's storage.Log ID. It is true as well
// if the files are too damaged to tell.
func (f Files) MayHaveID(id int64) bool {
	own := f.ID()
	return own == 0 || own == id
}

// HasID is MayHaveID for a stream whose settings are there and sound.
func (f Files) HasID(id int64) bool {
	_, err := f.meta()
	return err == nil && f.MayHaveID(id)
}

// meta reads the stream's settings, and checks them as NATS would.
func (f Files) meta() ([]byte, error) {
	text, err := os.ReadFile(f.MetaPath())
	if errors.Is(err, fs.ErrNotExist) {
		text, err = os.ReadFile(f.HiddenMetaPath())
	}
	want, sumErr := os.ReadFile(f.path(metaSumFile))
	if err = cmp.Or(err, sumErr); err != nil {
		return nil, err
	}
	key := sha256.Sum256([]byte(f.Stream))
	sum, _ := highwayhash.New64(key[:]) // the key has the right length
	sum.Write(text)
	if hex.EncodeToString(sum.Sum(nil)) != string(want) {
		return nil, fmt.Errorf("%s fails its checksum", f.MetaPath())
	}
	return text, nil
}
