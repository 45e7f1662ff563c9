package commands

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// merger merges one item into its task, three ways: the source now, the source
// as last seen, and the ledger.
type merger struct {
	*importer
	mark
	item *Item
	// refill says that the task is a repair's placeholder, so the source's values all count as new.
	refill bool
}

func (im *importer) open(item *Item) *merger {
	m := &merger{importer: im, mark: readMark(im.get(taskKey(im.source, item.Key))), item: item}
	if m.task() == nil {
		m.mark = readMark("") // a repair may have lost the task that the mark names
	}
	return m
}

func (im *importer) merge(item *Item) (err error) {
	var check checker
	check.line("key", item.Key, 2*events.MaxName)
	check.line("external ID", item.ExternalID, events.MaxName)
	check.text("result", item.Result)
	item.Metadata, item.Labels = check.metadata(item.Metadata), check.labels(item.Labels)
	if item.Owner != nil {
		item.Owner = new(check.line("owner", *item.Owner, events.MaxName))
	}
	if item.Note != nil {
		check.required("note", check.text("note", item.Note.Text))
		check.line("author", item.Note.Actor, events.MaxName)
	}
	m, emitted := im.open(item), len(im.Events)
	if check.err != nil || m.outdates(item) {
		return check.err
	}
	// Live calls come in any order, so a creation may find its stand-in.
	if late := item.At == 0 && m.said("stand-in", "true"); m.id == 0 || item.New && !late {
		err = m.bring()
	} else if item.New {
		m.record("stand-in", "")
	}
	if err == nil {
		m.refill = item.Whole && isPlaceholder(m.task())
		err = m.edit()
	}
	if err != nil {
		return err
	}
	m.note()
	m.relink()
	if !item.Unfinished && !im.marked.Partial {
		m.settle()
	}
	m.at = max(m.at, item.At)
	changed := im.set(taskKey(im.source, item.Key), m.encode()) || len(im.Events) > emitted
	m.trackArrival(changed)
	return nil
}

// trackArrival keeps a changing task from being claimed until its last item.
func (m *merger) trackArrival(changed bool) {
	pending := slices.Index(m.marked.Arriving, m.id)
	switch arriving := m.task().Arriving; {
	case m.item.Unfinished || m.marked.Partial:
		if changed && !arriving && pending < 0 {
			m.marked.Arriving = append(m.marked.Arriving, m.id)
		}
	case pending >= 0:
		m.marked.Arriving = slices.Delete(m.marked.Arriving, pending, pending+1)
	case arriving:
		m.marked.Arrived = append(m.marked.Arrived, m.id)
	}
}

func (m *merger) task() *projections.Task { return m.List().Task(m.id) }

func (m *merger) emit(data events.Data, at events.Time) uint64 {
	e := m.Emit(m.id, data)
	e.OccurredAt = at
	return e.Seq
}

func (m *merger) warn(format string, args ...any) {
	if len(m.marked.Warnings) < events.MaxEvents {
		m.marked.Warnings = append(m.marked.Warnings, about(m.task(), format, args...))
	}
}

func (m *merger) conflict(field string) {
	if m.task().Status == projections.Deleted {
		m.warn("its %.80s changed at the source, but it is deleted here; it stays deleted", field)
	} else {
		m.warn("its %.80s changed both here and at the source; the ledger's stays", field)
	}
}

// takes records what the source says about a field, and reports whether the
// ledger is to follow.
func (m *merger) takes(field, ledger, source string) bool {
	if m.refill {
		m.record(field, ledger)
	}
	if m.redacted(field) {
		m.keepRedacted(field, ledger, source)
		return false
	}
	if m.said(field, source) {
		return false
	}
	untouched := m.said(field, ledger) && m.task().Status != projections.Deleted
	m.record(field, source)
	if ledger != source && !untouched {
		m.conflict(field)
	}
	return ledger != source && untouched
}

// newValue gives the source's value of a field if the ledger is to follow it, or else nil.
func newValue[T any](m *merger, field string, ledger T, source *T, spell func(T) string) *T {
	if source == nil {
		return nil
	}
	follow := m.takes(field, spell(ledger), spell(*source))
	if !follow {
		return nil
	}
	return source
}

// The spell functions give a field's value as text, which is empty for its default.

func spellText(text string) string { return text }

func spellFlag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func spellTime(t events.Time) string {
	text, _ := t.MarshalText() // it cannot fail
	return string(text)
}

func spellPriority(priority int) string {
	if priority == DefaultPriority {
		return ""
	}
	return strconv.Itoa(priority)
}

func spellStatus(status projections.Status) string {
	if status == projections.Pending {
		return ""
	}
	return status.String()
}

func valueOf[T any](given *T) (value T) {
	if given != nil {
		value = *given
	}
	return value
}

func (m *merger) create() error {
	item, earlier := m.item, m.id
	// A call can be about a task that was made before the record begins.
	standIn := item.Call != "" && !item.New && item.ExternalID != ""
	created, err := Create{
		Subject: cmp.Or(valueOf(item.Subject), "Task "+item.ExternalID), Description: valueOf(item.Description),
		ActiveForm: valueOf(item.ActiveForm), Priority: item.Priority, Labels: item.Labels, Owner: valueOf(item.Owner),
		Metadata: item.Metadata, Held: valueOf(item.Held), NotBefore: &When{At: valueOf(item.NotBefore)},
	}.Event(m.Now)
	if err != nil {
		return err
	}
	created.ExternalID, created.Replaces, created.Parent = item.ExternalID, earlier, m.find(valueOf(item.Parent))
	m.mark = readMark("")
	if m.keeps(item.Number) {
		m.id = item.Number
		m.Emit(m.id, created)
	} else {
		m.id, err = m.Draft.create(created)
	}
	if err != nil {
		return err
	}
	m.Events[len(m.Events)-1].OccurredAt = cmp.Or(item.CreatedAt, item.At)
	m.record("subject", created.Subject)
	m.record("owner", created.Owner)
	if standIn {
		m.record("stand-in", "true")
		m.warn("the source changes it without having created it, so its text may be missing")
	}
	return nil
}

func (m *merger) edit() error {
	item, task := m.item, m.task()
	edit := Edit{
		Subject:     newValue(m, "subject", task.Subject, item.Subject, spellText),
		Description: newValue(m, "description", task.Description, item.Description, spellText),
		ActiveForm:  newValue(m, "active form", task.ActiveForm, item.ActiveForm, spellText),
		Priority:    newValue(m, "priority", int(task.Priority), item.Priority, spellPriority),
		Held:        newValue(m, "hold", task.Held, item.Held, spellFlag),
	}
	if at := newValue(m, "earliest start", task.NotBefore, item.NotBefore, spellTime); at != nil {
		edit.NotBefore = &When{At: *at}
	}
	for _, label := range slices.Concat(item.Labels, task.Labels) {
		here, there := slices.Contains(task.Labels, label), slices.Contains(item.Labels, label)
		if !there && !item.Whole {
			continue
		}
		follow := m.takes("label "+label, spellFlag(here), spellFlag(there))
		switch {
		case !follow:
		case there:
			edit.AddLabels = append(edit.AddLabels, label)
		default:
			edit.RemoveLabels = append(edit.RemoveLabels, label)
		}
	}
	if item.Whole || len(item.Metadata) > 0 {
		edit.Metadata = m.metadata(task.Metadata())
	}
	updated, err := edit.Event(task, m.Now)
	if errors.Is(err, TooLarge) && len(edit.Metadata)+len(edit.AddLabels) > 0 {
		// Each side fits alone, but not with what the other has added.
		m.warn("its new labels and metadata are left out: %s", AsError(err).Message)
		edit.Metadata, edit.AddLabels = nil, nil
		updated, err = edit.Event(task, m.Now)
	}
	if updated != nil {
		// The time tells the source's edit from an agent's.
		m.emit(updated, cmp.Or(item.At, m.Now))
	}
	return err
}

// metadata gives the patch that the source's changes make.
func (m *merger) metadata(current events.Metadata) events.Metadata {
	stated, patch := events.Metadata{}, events.Metadata{}
	if m.item.Whole {
		for key := range current {
			stated[key] = nil
		}
	}
	maps.Copy(stated, m.item.Metadata)
	for _, key := range slices.Sorted(maps.Keys(stated)) {
		value := stated[key]
		if events.IsNull(value) {
			value = nil
		}
		follow := m.takes("metadata "+key, string(current[key]), string(value))
		if follow {
			patch[key] = value
		}
	}
	return patch
}

// note needs no mark, since a task's notes are never changed.
func (m *merger) note() {
	note, task := m.item.Note, m.task()
	if note == nil || task.Status == projections.Deleted {
		return
	}
	redacted := false
	for _, has := range task.Notes() {
		if cmp.Or(note.Time, has.Time) != has.Time || cmp.Or(note.Actor, has.Actor) != has.Actor {
			continue
		}
		if m.storedAs(note.Text, has.Text) {
			return
		}
		redacted = redacted || redactedFrom(has.Text, note.Text)
	}
	if redacted {
		if note.Time == 0 {
			m.warn("a note is left out, since it may be the one that was redacted here")
		}
		return
	}
	m.emit(&events.Noted{Text: note.Text, Author: note.Actor}, cmp.Or(note.Time, m.item.At))
}
