// Package snapshot saves a ledger's state, so that a start need not replay the
// whole log.
package snapshot

import (
	"bufio"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/taskledger/taskledger/internal/storage"
	"github.com/taskledger/taskledger/internal/version"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// snapshotLayout must change whenever the state's fields or their meaning do.
// Together with the version, it makes any other build replay instead.
const snapshotLayout = "12"

// Snapshot is a cache of all that a writer rebuilds by replay.
type Snapshot struct {
	Cursor   storage.Cursor
	Receipts []projections.Receipt
	Ledger   *replay.Ledger
}

// Save writes the snapshot to path, whole or not at all. It needs no fsync: a
// torn file fails its checksum and is rebuilt.
func (s Snapshot) Save(path string) (err error) {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	buffered := bufio.NewWriterSize(io.MultiWriter(file, sum), 1<<20)
	enc := gob.NewEncoder(buffered)
	err = errors.Join(
		enc.Encode(snapshotLayout+" "+version.Version), enc.Encode(s.Cursor),
		enc.Encode(s.Receipts), s.Ledger.Encode(enc),
		buffered.Flush(), binary.Write(file, binary.BigEndian, sum.Sum32()), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}

// Load reads what Save wrote. The ledger's events are to be found in log.
func Load(path string, log replay.Log) (s Snapshot, err error) {
	file, err := os.Open(path)
	if err != nil {
		return Snapshot{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	body, err := checkedBody(file)
	if err != nil {
		return Snapshot{}, err
	}
	dec := gob.NewDecoder(bufio.NewReaderSize(body, 1<<16))
	var layout string
	if err := dec.Decode(&layout); err != nil || layout != snapshotLayout+" "+version.Version {
		return Snapshot{}, fmt.Errorf("it was written by another version (%s)", layout)
	}
	if err := errors.Join(dec.Decode(&s.Cursor), dec.Decode(&s.Receipts)); err != nil {
		return Snapshot{}, err
	}
	s.Ledger, err = replay.Decode(dec, log)
	return s, err
}

// checkedBody checks the checksum first, since the decoder trusts its input.
func checkedBody(file *os.File) (io.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := max(info.Size()-crc32.Size, 0)
	sum := crc32.NewIEEE()
	var want uint32
	if _, err := io.CopyN(sum, file, size); err != nil {
		return nil, err
	}
	if binary.Read(file, binary.BigEndian, &want) != nil || want != sum.Sum32() {
		return nil, errors.New("its checksum is wrong")
	}
	return io.NewSectionReader(file, 0, size), nil
}
