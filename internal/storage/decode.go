package storage

import (
	"bytes"
	"encoding/json"
	"iter"
	"runtime"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
)

// entry is a decoded message: a foreign one, a mark, an event, or else a fence.
type entry struct {
	position  uint64
	foreign   bool
	restoring *events.Head
	tokens    *access.Table
	record    events.Record
	err       error // why a writer's message is unreadable
}

func decode(m Message) entry {
	e := entry{position: m.Position, foreign: m.Foreign()}
	switch head, marks := bytes.CutPrefix(m.Data, []byte(restoreMark)); {
	case e.foreign || len(m.Data) == 0:
	case marks:
		e.restoring = new(events.Head)
		e.err = e.restoring.UnmarshalText(head)
	case bytes.HasPrefix(m.Data, []byte(tokensMark)):
		e.tokens = new(access.Table)
		e.err = json.Unmarshal(m.Data[len(tokensMark):], e.tokens)
	default:
		e.record, e.err = events.Read(m.Data)
	}
	return e
}

const (
	// decodeBytes is how much is handed to a core at a time.
	decodeBytes = 128 << 10
	// messageOverhead makes empty messages count toward that too.
	messageOverhead = 22
)

type decodeJob struct {
	messages []Message
	entries  []entry
	err      error // what ended the messages
	done     chan struct{}
}

// decodeAll decodes and hashes on all cores, ahead of the caller and in order.
func decodeAll(messages iter.Seq2[Message, error]) iter.Seq2[*entry, error] {
	return func(yield func(*entry, error) bool) {
		jobs, stop := make(chan *decodeJob, min(2*runtime.GOMAXPROCS(0), 16)), make(chan struct{})
		go startJobs(messages, jobs, stop)
		defer close(stop)
		for job := range jobs {
			<-job.done
			for i := range job.entries {
				if !yield(&job.entries[i], nil) {
					return
				}
			}
			if job.err != nil {
				yield(nil, job.err)
				return
			}
		}
	}
}

func startJobs(messages iter.Seq2[Message, error], jobs chan<- *decodeJob, stop <-chan struct{}) {
	defer close(jobs)
	var batch []Message
	start := func(err error) bool {
		job := &decodeJob{messages: batch, err: err, done: make(chan struct{})}
		batch = make([]Message, 0, len(batch))
		go job.run()
		select {
		case jobs <- job:
			return true
		case <-stop:
			return false
		}
	}
	size := 0
	for m, err := range messages {
		if err != nil {
			start(err)
			return
		}
		batch = append(batch, m)
		size += len(m.Data) + messageOverhead
		if size < decodeBytes {
			continue
		}
		size = 0
		wanted := start(nil)
		if !wanted {
			return
		}
	}
	start(nil)
}

func (j *decodeJob) run() {
	defer close(j.done)
	j.entries = make([]entry, len(j.messages))
	for i, m := range j.messages {
		j.entries[i] = decode(m)
	}
}
