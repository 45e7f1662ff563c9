package natsfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strconv"
)

// SyncedHeader holds the last position that was fsynced when a message was written.
// The first message of an append has none: all before it was.
const SyncedHeader = "Ledger-Synced"

// sector is the least that a disk writes, or fails to.
const sector = 512

// Tail is the end of a file, from an offset on.
type Tail struct {
	Path string
	From int
	// HasRecords says that some of it is intact.
	HasRecords bool
}

// unfinished gives all that follows the intact part of the first block, or nil if
// that cannot be the remains of one append. The first position that it lacks is next.
//
// Until an append is fsynced, its pages reach the disk in any order, and one that
// has not reads as zeros or is beyond the file's end. So intact records may follow
// a hole. They may not follow an altered record, nor say that next was fsynced.
func unfinished(blocks []blockSummary, next uint64) ([]Tail, error) {
	tails := make([]Tail, len(blocks))
	tails[0].From = blocks[0].intact
	var buffer bytes.Buffer
	for i, b := range blocks {
		records, err := b.read(&buffer)
		if err != nil {
			return nil, err
		}
		tail := &tails[i]
		end := tail.From
		for record := range records {
			// A running server may have added to the block since it was summarized.
			if record.start < end || record.end > b.size {
				continue
			}
			altered := record.start > end && !hasHole(buffer.Bytes()[:record.start], end)
			if altered || record.position <= next || record.syncedThrough() >= next {
				return nil, nil
			}
			end, tail.HasRecords = record.end, true
		}
		tail.Path = b.path
	}
	return tails, nil
}

// hasHole reports whether a sector that ends after from was left unwritten, in whole or in part.
func hasHole(block []byte, from int) bool {
	for end := from - from%sector + sector; end <= len(block); end += sector {
		if block[end-1] == 0 {
			return true
		}
	}
	return false
}

func (r rawRecord) syncedThrough() uint64 {
	position, err := strconv.ParseUint(r.field("\r\n"+SyncedHeader+": "), 10, 64)
	if err != nil {
		return r.position - 1
	}
	return position
}

func (f Files) indexPath() string { return filepath.Join(f.path("msgs"), "index.db") }

// indexedThrough gives the last position that NATS's index counts, or 0 if it cannot be read.
// After two bytes, the index begins with five varints, and that is the last of them.
func (f Files) indexedThrough() (position uint64) {
	const varints = 5
	file, err := os.Open(f.indexPath())
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.NewSectionReader(file, 2, varints*binary.MaxVarintLen64))
	for reader, n := bytes.NewReader(start), 0; n < varints; n++ {
		if position, err = binary.ReadUvarint(reader); err != nil {
			return 0
		}
	}
	return position
}
