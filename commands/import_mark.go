package commands

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
)

// A list has a mark for each source, its last version, and each of its tasks.
func sourceKey(source string) string    { return "source " + source }
func taskKey(source, key string) string { return source + "/" + key }
func versionKey(source string) string   { return "version " + source }

// callKey names the mark that counts the steps of a tool call that are done.
// Some models number their calls, so an ID is unique only in its conversation.
func callKey(source, call string) string {
	_, place, _ := strings.Cut(source, ":")
	return "call " + place + call
}

// The values of a source's mark.
const (
	keepsNumbers = "keeps numbers"
	takesNumbers = "takes numbers"
)

// mark is what a source last said about a task. It holds digests rather than
// values, since it stays in memory for every imported task.
type mark struct {
	id    events.TaskID
	at    events.Time
	claim uint64 // the token of the claim that came from the source
	// fields maps the digest of a name to that of its value. Empty values are
	// left out.
	fields map[uint32]uint32
}

const markHeader = 4 + 8 + 8

var markOrder = binary.LittleEndian

func readMark(value string) mark {
	m, data := mark{fields: map[uint32]uint32{}}, []byte(value)
	if len(data) < markHeader {
		return m
	}
	m.id, m.at, m.claim = markedTask(value), events.Time(markOrder.Uint64(data[4:])), markOrder.Uint64(data[12:])
	for data = data[markHeader:]; len(data) >= 8; data = data[8:] {
		m.fields[markOrder.Uint32(data)] = markOrder.Uint32(data[4:])
	}
	return m
}

// markedTask reads only a mark's task.
func markedTask(value string) events.TaskID {
	if len(value) < markHeader {
		return 0
	}
	return events.TaskID(markOrder.Uint32([]byte(value[:4])))
}

func (m *mark) encode() string {
	data := markOrder.AppendUint32(make([]byte, 0, markHeader+8*len(m.fields)), uint32(m.id))
	data = markOrder.AppendUint64(markOrder.AppendUint64(data, uint64(m.at)), m.claim)
	for _, name := range slices.Sorted(maps.Keys(m.fields)) {
		data = markOrder.AppendUint32(markOrder.AppendUint32(data, name), m.fields[name])
	}
	return string(data)
}

// digest is zero for empty text.
func digest(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// said reports whether this is the value that the source last gave a field.
func (m *mark) said(field, value string) bool { return m.fields[digest(field)] == digest(value) }

func (m *mark) record(field, value string) {
	if value == "" {
		delete(m.fields, digest(field))
	} else {
		m.fields[digest(field)] = digest(value)
	}
}

// outdates reports whether an item comes from an older file than the mark did.
func (m *mark) outdates(item *Item) bool { return item.Call == "" && item.At != 0 && item.At < m.at }

// get reads a mark as the command has left it so far.
func (im *importer) get(key string) string {
	if value, changed := im.marked.Marks[key]; changed {
		return string(value)
	}
	return im.known.Mark(key)
}

// set writes a mark, and reports whether that changed it.
func (im *importer) set(key, value string) bool {
	if im.get(key) == value {
		return false
	}
	im.marked.Marks[key] = []byte(value)
	im.markBytes += len(key) + len(value)
	return true
}

// find returns the task that the source knows by key, or zero.
func (im *importer) find(key string) events.TaskID {
	id := markedTask(im.get(taskKey(im.source, key)))
	if im.List().Task(id) == nil {
		return 0
	}
	return id
}

// keys lists the source's keys that have a prefix.
func (im *importer) keys(prefix string) (keys []string) {
	full := taskKey(im.source, prefix)
	for rest := range im.known.Marks(full) {
		if _, changed := im.marked.Marks[full+rest]; !changed {
			keys = append(keys, prefix+rest)
		}
	}
	for key, value := range im.marked.Marks {
		if rest, within := strings.CutPrefix(key, full); within && len(value) > 0 {
			keys = append(keys, prefix+rest)
		}
	}
	return keys
}
