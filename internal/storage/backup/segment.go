// Package backup keeps a compressed copy of a ledger's events outside its folder, and reads it back.
// Package local knows where backups lie.
//
// A backup's file is a row of segments, each of whole commands and written once. A segment is a
// header, which zstd passes over, and a zstd frame with the events' lines. So `zstd -dc` reads it too.
package backup

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"github.com/taskledger/taskledger/events"
)

// magic begins a segment: zstd's mark for a frame to skip, the length of the rest of the header,
// and the name and version of this format.
const magic = "\x5a\x2a\x4d\x18" + "\x40\x00\x00\x00" + "tlbkup01"

// header is stored little-endian, after magic and before a CRC-32 of both.
type header struct {
	// Seq, Hash and Time are those of the segment's last event.
	Seq  uint64
	Hash [32]byte
	Time events.Time
	// Size is the length of the frame.
	Size uint32
}

const headerSize = len(magic) + 8 + 32 + 8 + 4 + 4

// segmentSize is how many bytes of events end a segment, when many are written at once.
const segmentSize = 1 << 20

// batch is the lines of events that are yet to be written.
type batch struct {
	lines []byte
	// head and time are those of the last of them.
	head events.Head
	time events.Time
}

func (b *batch) add(record *events.Record) {
	b.lines = append(append(b.lines, record.Raw...), '\n')
	b.head, b.time = record.Head(), record.StoredAt()
}

// packer makes segments.
type packer struct {
	encoder *zstd.Encoder
	segment []byte
}

// write appends a batch to a file as one segment, and empties it.
func (p *packer) write(file io.Writer, b *batch) (err error) {
	if len(b.lines) == 0 {
		return nil
	}
	if p.encoder == nil {
		p.encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<18))
		if err != nil {
			return err
		}
	}
	p.segment = p.encoder.EncodeAll(b.lines, append(p.segment[:0], make([]byte, headerSize)...))
	h := header{Seq: b.head.Seq, Time: b.time, Size: uint32(len(p.segment) - headerSize)}
	if _, err := hex.Decode(h.Hash[:], []byte(b.head.Hash)); err != nil {
		return err
	}
	start, err := binary.Append([]byte(magic), binary.LittleEndian, h)
	if err != nil {
		return err
	}
	copy(p.segment, binary.LittleEndian.AppendUint32(start, crc32.ChecksumIEEE(start)))
	b.lines = b.lines[:0]
	_, err = file.Write(p.segment)
	return err
}

func parseHeader(raw []byte) (h header, ok bool) {
	fields, sum := raw[:headerSize-4], binary.LittleEndian.Uint32(raw[headerSize-4:])
	if !bytes.HasPrefix(fields, []byte(magic)) || crc32.ChecksumIEEE(fields) != sum {
		return h, false
	}
	_, err := binary.Decode(fields[len(magic):], binary.LittleEndian, &h)
	return h, err == nil
}

// Extent is how far a backup goes.
type Extent struct {
	// Head and Time are those of its last event.
	Head events.Head
	Time events.Time
	// Cut says that an unfinished segment follows, as after a power cut.
	Cut bool
	// size is the length of the whole segments.
	size int64
}

// scan hands the lines of each whole segment to visit. A bad segment that is not the last one is
// an *events.Damage, since each was fsynced before the next was begun.
func scan(file *os.File, visit func(lines []byte) error) (Extent, error) {
	var extent Extent
	info, err := file.Stat()
	if err != nil {
		return extent, err
	}
	// No command's events come near this.
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(2<<30))
	if err != nil {
		return extent, err
	}
	defer decoder.Close()
	var lines []byte
	for extent.size < info.Size() {
		rest := io.NewSectionReader(file, extent.size, info.Size()-extent.size)
		h, frame, err := readSegment(rest)
		if err != nil {
			return extent, err
		}
		if lines, err = decoder.DecodeAll(frame, lines[:0]); err != nil || len(lines) == 0 {
			extent.Cut = true
			return extent, checkLast(rest, extent.Head.Seq+1)
		}
		if err := visit(lines); err != nil {
			return extent, err
		}
		extent.Head, extent.Time = events.Head{Seq: h.Seq, Hash: hex.EncodeToString(h.Hash[:])}, h.Time
		extent.size += int64(headerSize + len(frame))
	}
	return extent, nil
}

// readSegment gives no frame if the header is bad, or the file ends too soon.
func readSegment(rest *io.SectionReader) (h header, frame []byte, err error) {
	var raw [headerSize]byte
	if rest.Size() < int64(headerSize) {
		return h, nil, nil
	}
	if _, err := io.ReadFull(rest, raw[:]); err != nil {
		return h, nil, err
	}
	h, ok := parseHeader(raw[:])
	if !ok || int64(h.Size) > rest.Size()-int64(headerSize) {
		return h, nil, nil
	}
	frame = make([]byte, h.Size)
	_, err = io.ReadFull(rest, frame)
	return h, frame, err
}

// checkLast reports damage at seq if another segment follows the bad one that rest begins with.
func checkLast(rest *io.SectionReader, seq uint64) error {
	window := make([]byte, 1<<16)
	for at := int64(1); at < rest.Size(); at += int64(len(window) - len(magic)) {
		n, err := rest.ReadAt(window, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if bytes.Contains(window[:n], []byte(magic)) {
			return &events.Damage{Seq: seq, Reason: "begins a segment of the backup that was altered"}
		}
	}
	return nil
}
