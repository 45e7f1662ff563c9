package commands

import (
	"slices"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/secrets"
)

// mask takes the credentials out of an event. Every event passes here, so a rule needs masked
// only to compare a caller's text with a stored one.
func (d *Draft) mask(e *events.Event) {
	if d.AllowSecrets {
		return
	}
	secrets.Walk(e, func(field secrets.Field, text string) string {
		switch {
		case field.Name == secrets.Requires:
			d.refuseSecret("the required command", text)
		case field.Name == "labels", field.Name == "addLabels":
			d.refuseSecret("a label", text)
		case field.Free:
			return d.masked(text)
		}
		return text
	})
}

// refuseSecret is for text that would mean something else if it were masked.
func (d *Draft) refuseSecret(what, text string) {
	if found := secrets.Find(text); len(found) > 0 {
		d.refused = Invalid.Errorf("%s holds a secret (%s), which would be stored for ever", what, found[0].Kind).
			WithFacts(refusal.Facts{Kind: refusal.HoldsSecret})
	}
}

// masked gives a text as it would be stored, and notes what it loses.
func (d *Draft) masked(text string) string {
	if d.AllowSecrets {
		return text
	}
	return d.Masked.Mask(text)
}

// matches reports whether a stored text came from the one that is given, masked or not.
func matches(given, stored string) bool { return given == stored || secrets.Mask(given) == stored }

// storedAs is matches for a text that the caller wants stored, and is to be told about.
func (d *Draft) storedAs(given, stored string) bool {
	return given == stored || d.masked(given) == stored
}

func (d *Draft) maskedMetadata(metadata events.Metadata) events.Metadata {
	return secrets.ReplaceInMetadata(metadata, d.masked)
}

// maskEach points each text that is given to its masked form.
func (d *Draft) maskEach(texts ...**string) {
	for _, text := range texts {
		if *text != nil {
			*text = new(d.masked(**text))
		}
	}
}

// maskedEdit lets an edit that is repeated find nothing to change.
func (d *Draft) maskedEdit(e Edit) Edit {
	texts := e.Texts()
	d.maskEach(slices.Concat(texts[:], []**string{&e.Subject, &e.Description})...)
	e.Metadata = d.maskedMetadata(e.Metadata)
	return e
}

// maskedItem does that for an import, and keeps a secret's digest out of its marks.
func (d *Draft) maskedItem(item Item) *Item {
	d.maskEach(&item.Subject, &item.Description, &item.ActiveForm)
	item.Metadata = d.maskedMetadata(item.Metadata)
	return &item
}
