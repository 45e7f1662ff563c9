package natsfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"iter"
	"strconv"

	"github.com/minio/highwayhash"

	"github.com/taskledger/taskledger/internal/storage"
)

// NATS keeps a stream in numbered block files, each a run of records:
//
//	length(4) position(8) time(8) subjectLength(2) subject [headerLength(4) header] data checksum(8)
//
// Numbers are little-endian, and the length's top bit says that there is a
// header. The checksum leaves out the three lengths.
const (
	recordPrefix = 22
	recordSum    = highwayhash.Size64
	hasHeader    = 1 << 31
)

// rawRecord is a record that has passed its checksum.
type rawRecord struct {
	start, end   int // within its block
	position     uint64
	header, data []byte
}

func (r rawRecord) message() storage.Message {
	return storage.Message{
		Position: r.position, MeantFor: r.field("\r\n" + storage.PositionHeader + ": "), Data: r.data,
	}
}

// field gives the rest of the header line that begins with prefix.
func (r rawRecord) field(prefix string) string {
	_, value, _ := bytes.Cut(r.header, []byte(prefix))
	value, _, _ = bytes.Cut(value, []byte("\r\n"))
	return string(value)
}

func blockSum(stream string, index int) hash.Hash64 {
	key := sha256.Sum256([]byte(stream + "-" + strconv.Itoa(index)))
	sum, _ := highwayhash.New64(key[:]) // the key has the right length
	return sum
}

// intactRecords yields a block's records, and searches on after one that is bad.
func intactRecords(block []byte, sum hash.Hash64) iter.Seq[rawRecord] {
	return func(yield func(rawRecord) bool) {
		for start := 0; start < len(block); {
			record, ok := recordIn(block, start, sum)
			if !ok {
				start++
				continue
			}
			if !yield(record) {
				return
			}
			start = record.end
		}
	}
}

func recordIn(block []byte, start int, sum hash.Hash64) (rawRecord, bool) {
	order, raw := binary.LittleEndian, block[start:]
	if len(raw) < recordPrefix+recordSum {
		return rawRecord{}, false
	}
	length, headed := int(order.Uint32(raw)&^hasHeader), order.Uint32(raw)&hasHeader != 0
	subjectEnd := recordPrefix + int(order.Uint16(raw[20:]))
	bodyStart := subjectEnd
	if headed {
		bodyStart += 4
	}
	if length > len(raw) || bodyStart > length-recordSum {
		return rawRecord{}, false
	}
	body := raw[bodyStart : length-recordSum]
	sum.Reset()
	sum.Write(raw[4:20])
	sum.Write(raw[recordPrefix:subjectEnd])
	sum.Write(body)
	if sum.Sum64() != order.Uint64(raw[length-recordSum:]) {
		return rawRecord{}, false
	}
	record := rawRecord{start: start, end: start + length, position: order.Uint64(raw[4:]), data: body}
	if !headed {
		return record, true
	}
	// A wrong header length would make an event look like a foreign message.
	// A foreign message's own header may have any shape.
	claimed, actual := uint64(order.Uint32(raw[subjectEnd:])), bytes.Index(body, []byte("\r\n\r\n"))+4
	record.header, record.data = body[:min(actual, len(body))], body[min(actual, len(body)):]
	return record, claimed == uint64(actual) || claimed <= uint64(len(body)) && record.message().Foreign()
}
