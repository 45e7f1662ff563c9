package secrets

import (
	"slices"

	"github.com/taskledger/taskledger/events"
)

// Field says where in an event a text stands.
type Field struct {
	// Name is the field's JSON key, such as "description".
	Name string
	// Free text may be replaced. The rest are names, IDs, labels and places, which rules and
	// indexes go by.
	Free bool
}

// Requires is the name of the field that holds a task's required command.
const Requires = "requires"

// Walk shows visit each text of an event that is not empty, and reports whether any changed.
// Free text is replaced by what visit returns. For any other, that is ignored.
//
// Walk sets fields of the struct in e.Data. It never writes through their pointers, slices or
// maps, which a request or a state may share.
func Walk(e *events.Event, visit func(field Field, text string) string) (changed bool) {
	w := walker{visit: visit}
	w.name("id", e.ID)
	w.name("list", e.List)
	w.name("type", string(e.Type))
	w.name("actor", e.Actor)
	w.name("user", e.User)
	w.name("session", e.Session)
	w.name("command", e.Command)
	w.name("request", e.Request)
	w.name("prev", e.Prev)
	w.name("original", e.Original)
	w.data(e.Data)
	return w.changed
}

type walker struct {
	visit   func(Field, string) string
	changed bool
}

// data has a line for each string of each type of event. A test fails if one is missing.
func (w *walker) data(data events.Data) {
	switch d := data.(type) {
	case *events.Created:
		w.text("subject", &d.Subject)
		w.text("description", &d.Description)
		w.text("activeForm", &d.ActiveForm)
		w.text(Requires, &d.Requires)
		w.metadata(&d.Metadata)
		w.name("labels", d.Labels...)
		w.name("owner", d.Owner)
		w.name("externalId", d.ExternalID)
	case *events.Updated:
		w.optional("subject", &d.Subject)
		w.optional("description", &d.Description)
		w.optional("activeForm", &d.ActiveForm)
		w.optional(Requires, &d.Requires)
		w.metadata(&d.Metadata)
		w.name("addLabels", d.AddLabels...)
		w.name("removeLabels", d.RemoveLabels...)
		if d.Owner != nil {
			w.name("owner", *d.Owner)
		}
	case *events.Claimed:
		w.name("owner", d.Owner)
		w.origin(d.Origin)
		if d.Process != nil {
			w.name("process", d.Process.Space, d.Process.Born)
		}
	case *events.Released:
		w.text("why", &d.Why)
		w.name("reason", string(d.Reason))
		w.name("owner", d.Owner)
		w.name("keptFor", d.KeptFor)
	case *events.Submitted:
		w.text("result", &d.Result)
	case *events.Saved:
		w.work(&d.Work)
	case *events.Completed:
		w.text("result", &d.Result)
		w.work(d.Work)
	case *events.Noted:
		w.text("text", &d.Text)
		w.name("author", d.Author)
		if d.Refusal != nil {
			d.Refusal = new(*d.Refusal)
			w.text("refusal", &d.Refusal.Message)
			w.text("refusal", &d.Refusal.Hint)
			w.name("refusal", d.Refusal.Code)
		}
	case *events.Checkpointed:
		w.name("ref", d.Ref)
		w.name("worktree", d.Worktree)
		w.work(&d.Work)
	case *events.Started:
		w.texts("command", &d.Command)
		w.name("outputFile", d.OutputFile)
		w.name("role", string(d.Role))
		w.origin(d.Origin)
	case *events.Ended:
		w.name("status", string(d.Status))
		if d.Usage != nil {
			d.Usage = new(*d.Usage)
			w.text("usage", &d.Usage.Resume)
			w.name("usage", d.Usage.Session)
		}
	case *events.Sent:
		w.text("text", &d.Text)
		w.text("summary", &d.Summary)
		w.name("to", d.To)
	case *events.Scheduled:
		w.text("prompt", &d.Prompt)
		w.name("cron", d.Cron)
		w.name("zone", d.Zone)
	case *events.Unscheduled:
		w.name("reason", d.Reason)
	case *events.Marked:
		w.texts("warnings", &d.Warnings)
		w.name("source", d.Source)
		for key := range d.Marks {
			w.name("marks", key)
		}
	case *events.Dismissed:
		for _, incident := range d.Incidents {
			w.name("incidents", incident.Kind)
		}
	case *events.Redacted:
		w.text("reason", &d.Reason)
		for _, replaced := range d.Replaced {
			w.name("replaced", replaced.Hash)
		}
	case *events.Repaired:
		w.name("acknowledged", d.Acknowledged.Hash)
		for _, gone := range d.Gone {
			w.name("gone", gone.List)
		}
	}
}

func (w *walker) name(field string, names ...string) {
	for _, name := range names {
		if name != "" {
			w.visit(Field{Name: field}, name)
		}
	}
}

func (w *walker) origin(o *events.Origin) {
	if o != nil {
		w.name("origin", o.Host, o.Worktree, o.Branch, o.Commit)
	}
}

func (w *walker) work(work *events.Work) {
	if work != nil {
		w.name("work", work.Base, work.Commit, work.Branch, work.Onto, work.LandedOn)
	}
}

// replace gives what is to stand in the place of a free text.
func (w *walker) replace(field, text string) string {
	if text == "" {
		return ""
	}
	replaced := w.visit(Field{Name: field, Free: true}, text)
	w.changed = w.changed || replaced != text
	return replaced
}

func (w *walker) text(field string, text *string) {
	if replaced := w.replace(field, *text); replaced != *text {
		*text = replaced
	}
}

func (w *walker) optional(field string, text **string) {
	if *text != nil {
		*text = new(w.replace(field, **text))
	}
}

func (w *walker) texts(field string, texts *[]string) {
	*texts = slices.Clone(*texts)
	for i := range *texts {
		w.text(field, &(*texts)[i])
	}
}
