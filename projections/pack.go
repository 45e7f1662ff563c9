package projections

import (
	"encoding/binary"

	"github.com/taskledger/taskledger/events"
)

// A packer moves a task's fields into one string, or out of it. One list of the
// fields serves both ways, so the two cannot disagree.
type packer struct {
	unpacking bool
	in        string
	out       []byte
}

func pack(task *Task) string {
	p := packer{out: make([]byte, 0, 512)}
	p.task(task)
	return string(p.out)
}

// unpack reads what pack wrote. The task's strings are parts of text.
func unpack(text string) *Task {
	p, task := packer{unpacking: true, in: text}, &Task{Details: noDetails}
	p.task(task)
	return task
}

func (p *packer) task(t *Task) {
	hasDetails, hasClaim := !t.empty(), t.Claim != nil
	p.flags(&hasDetails, &hasClaim, &t.Held, &t.Interrupted, &t.Gated, &t.Gates, &t.Arriving)
	numbers(p, &t.ID, &t.Parent)
	numbers(p, &t.Status)
	numbers(p, &t.Priority)
	numbers(p, &t.Version, &t.Token)
	numbers(p, &t.CreatedAt, &t.UpdatedAt)
	numbers(p, &t.OpenBlockers, &t.OpenChildren)
	p.texts(&t.Subject, &t.Description, &t.Owner, &t.Result)
	p.notes(&t.notes)
	if hasClaim {
		p.claim(target(p, &t.Claim))
	}
	if hasDetails {
		p.details(target(p, &t.Details))
	}
}

func (p *packer) notes(link **notes) {
	count := (*link).len()
	numbers(p, &count)
	for ; count > 0; count-- {
		note := target(p, link)
		numbers(p, &note.count)
		numbers(p, &note.Time)
		p.texts(&note.Actor, &note.Text)
		link = &note.earlier
	}
}

func (p *packer) claim(c *Claim) {
	p.flags(&c.Resumable, &c.Forced, &c.Isolated, &c.RunsRequires, &c.Joined)
	numbers(p, &c.Lease)
	numbers(p, &c.MaxAttempts, &c.Job)
	numbers(p, &c.Since)
	p.texts(&c.Owner, &c.Actor, &c.User, &c.Session)
	p.origin(&c.Origin)
	process := optional(p, &c.Process)
	if process != nil {
		numbers(p, &process.PID)
		p.texts(&process.Space, &process.Born)
	}
}

func (p *packer) details(d *Details) {
	numbers(p, &d.NotBefore, &d.Wake)
	numbers(p, &d.RedoOf)
	numbers(p, &d.Failures, &d.Attempts.Ended, &d.Attempts.Returns)
	numbers(p, &d.Attempts.FailedRun)
	numbers(p, &d.Attempts.GaveBack)
	numbers(p, &d.Attempts.GaveBackAt, &d.Attempts.FailedAt, &d.Attempts.RetryAt)
	texts := d.Texts()
	p.texts(texts[:]...)
	p.texts(&d.MetadataJSON, &d.ExternalID, &d.Requires, &d.Session, &d.Assigner, &d.Attempts.Failure)
	p.origin(&d.LeftAt)
	w := optional(p, &d.Work)
	if w != nil {
		p.work(w)
	}
	numbers(p, &d.WorkSeq, &d.Checkpoints.LastSeq, &d.Checkpoints.ChangedSeq)
	c := optional(p, &d.Checkpoints.Changed)
	if c != nil {
		numbers(p, &c.Claim)
		p.texts(&c.Ref, &c.Worktree)
		p.work(&c.Work)
	}
	s := optional(p, &d.Submission)
	if s != nil {
		numbers(p, &s.Claim)
		p.flags(&s.Saved)
		p.origin(&s.Origin)
	}
	labels := len(d.Labels)
	numbers(p, &labels)
	if p.unpacking && labels > 0 {
		d.Labels = make([]string, labels)
	}
	for i := range d.Labels {
		p.texts(&d.Labels[i])
	}
}

func (p *packer) work(w *events.Work) {
	numbers(p, &w.Files, &w.Insertions, &w.Deletions)
	p.texts(&w.Base, &w.Commit, &w.Branch, &w.Onto, &w.LandedOn)
}

func (p *packer) origin(field **events.Origin) {
	o := optional(p, field)
	if o != nil {
		numbers(p, &o.PID)
		p.texts(&o.Host, &o.Worktree, &o.Branch, &o.Commit)
	}
}

// optional packs whether a pointer is nil. It returns nil if so, and otherwise what target does.
func optional[T any](p *packer, field **T) *T {
	present := *field != nil
	p.flags(&present)
	if !present {
		return nil
	}
	return target(p, field)
}

// target returns what a field points to, which is new if it is being unpacked.
func target[T any](p *packer, field **T) *T {
	if p.unpacking {
		*field = new(T)
	}
	return *field
}

func numbers[N ~int | ~int8 | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64](p *packer, fields ...*N) {
	for _, field := range fields {
		if p.unpacking {
			n, size := binary.Uvarint([]byte(p.in[:min(len(p.in), binary.MaxVarintLen64)]))
			*field, p.in = N(n), p.in[size:]
		} else {
			p.out = binary.AppendUvarint(p.out, uint64(*field))
		}
	}
}

func (p *packer) texts(fields ...*string) {
	for _, field := range fields {
		size := len(*field)
		numbers(p, &size)
		if p.unpacking {
			*field, p.in = p.in[:size], p.in[size:]
		} else {
			p.out = append(p.out, *field...)
		}
	}
}

func (p *packer) flags(fields ...*bool) {
	var bits int32
	for i, field := range fields {
		bits |= count(*field) << i
	}
	numbers(p, &bits)
	if p.unpacking {
		for i, field := range fields {
			*field = bits>>i&1 == 1
		}
	}
}
