package replay

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/taskledger/taskledger/events"
)

// maxStanding bounds the versions with which an edit is compared. Each holds the
// words of those before it, so the newest are enough to see a loss.
const maxStanding = 4

// editing follows the edits of one task. It is shared between forks: change a copy.
type editing struct {
	Subject, Description editedText
	// FirstProof is the first command that it required, and ProofSeq the event that set the present one.
	FirstProof string
	ProofSeq   uint32
}

// editedText knows whose words stand in a text.
type editedText struct {
	// Standing holds each author's last version, while its words are all there.
	Standing []version
	// Lost is the version that was last overwritten, and Clue says so.
	Lost version
	Clue clueID
}

type version struct {
	Text   string
	Author uint32 // a digest
	Seq    uint32
}

func (k clerk) checkEdit(data *events.Updated) {
	if data.Subject == nil && data.Description == nil && data.Requires == nil || !k.task.Status.Open() {
		return
	}
	ed := k.editsSoFar()
	k.checkText(&ed.Subject, data.Subject, clue{Subject: true})
	k.checkText(&ed.Description, data.Description, clue{})
	if data.Requires != nil {
		k.checkProof(&ed, *data.Requires)
	}
	k.edits.Set(k.e.Task, &ed)
}

func (k clerk) editsSoFar() editing {
	if ed, ok := k.edits.Get(k.e.Task); ok {
		return *ed
	}
	ed := editing{FirstProof: k.task.Requires, ProofSeq: uint32(k.ledger.firstSeq(k.task))}
	// The maker of a task that an import has reopened is forgotten.
	if by, known := k.makers.Get(nameKey(k.task.Parent, k.task.Subject, k.e.Task)); known {
		ed.Subject.Standing = []version{{k.task.Subject, by.Actor, ed.ProofSeq}}
		ed.Description.Standing = []version{{k.task.Description, by.Actor, ed.ProofSeq}}
	}
	return ed
}

// checkProof takes asking for a proof, and putting the first one back, as healthy.
func (k clerk) checkProof(ed *editing, proof string) {
	ed.FirstProof = cmp.Or(ed.FirstProof, proof)
	switch {
	case proof == ed.FirstProof:
		k.settleOwn(ProofChanged)
	case k.task.Requires != "":
		k.note(ProofChanged, clue{Earlier: ed.ProofSeq, Settled: k.wasRedone()})
	}
	ed.ProofSeq = uint32(k.e.Seq)
}

// checkText finds an edit that lost another agent's words. Adding to them,
// putting back what was lost, and a change at an import's source are healthy.
func (k clerk) checkText(f *editedText, text *string, c clue) {
	if text == nil {
		return
	}
	now := version{*text, digest(k.e.Actor), uint32(k.e.Seq)}
	var lost version
	f.Standing = slices.DeleteFunc(slices.Clone(f.Standing), func(v version) bool {
		if v.Author != now.Author && !keeps(now.Text, v.Text) {
			lost = v
		}
		return v.Author == now.Author || v == lost
	})
	f.Standing = append(newest(f.Standing, maxStanding-1), now)

	switch {
	case f.Lost.Seq != 0 && keeps(now.Text, f.Lost.Text):
		overwritten, _ := k.clues.Get(f.Clue)
		k.settle(overwritten)
		f.Lost, f.Clue = version{}, 0
	case lost.Seq != 0 && k.e.OccurredAt == 0:
		c.Earlier = lost.Seq
		f.Lost, f.Clue = lost, k.note(Overwritten, c)
	}
}

// keeps reports whether text has all the words of earlier, in their order.
func keeps(text, earlier string) bool {
	if strings.HasPrefix(text, earlier+"\n") {
		return true
	}
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	wanted := strings.FieldsFunc(earlier, between)
	for word := range strings.FieldsFuncSeq(text, between) {
		if len(wanted) > 0 && strings.EqualFold(word, wanted[0]) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}
