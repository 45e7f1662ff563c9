package replay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

const (
	// DefaultReportAge is how far back a report looks.
	DefaultReportAge = 24 * time.Hour
	// DefaultNeedsLimit bounds a report's NeedsYou.
	DefaultNeedsLimit = 50
	// DefaultReportLimit bounds its other lists.
	DefaultReportLimit = 1000
)

// Report asks what someone who left agents running should know. It costs what it
// lists, however much has happened.
type Report struct {
	// StalledAfter, AllLists and Found are as in Incidents.
	StalledAfter events.Duration `json:"stalledAfter,omitempty"`
	AllLists     bool            `json:"allLists,omitempty"`
	Found        []Incident      `json:"found,omitempty"`
	// Since begins the stretch whose completions and cost count. What is still
	// open needs a person, however old it is.
	Since *Point `json:"since,omitempty"`
	// Limit replaces DefaultNeedsLimit and DefaultReportLimit, unless it is zero.
	Limit int `json:"limit,omitempty"`
}

// Digest answers a Report. Each total counts what its list would hold without a limit.
type Digest struct {
	Since events.Time `json:"since"`
	Now   events.Time `json:"now"`
	// NeedsYou holds open questions and open incidents, the most urgent first.
	NeedsYou      []Incident `json:"needsYou"`
	NeedsYouTotal int        `json:"needsYouTotal"`
	// Completed has the newest, in the order of their completion.
	Completed      []Finished `json:"completed"`
	CompletedTotal int        `json:"completedTotal"`
	// Running has the tasks in progress, by list and ID.
	Running      []UnderWay `json:"running"`
	RunningTotal int        `json:"runningTotal"`
	// CostUSD is that of all runs that ended in the stretch, failed ones too.
	CostUSD float64 `json:"costUSD"`
	// Counts is how the lists stand now.
	Counts projections.Counts `json:"counts"`
	// OtherLists counts the lists that have tasks and were left out.
	OtherLists int `json:"otherLists,omitempty"`
}

// Effort is a task, and what has gone into it.
type Effort struct {
	ID      events.TaskID `json:"id"`
	List    string        `json:"list"`
	Subject string        `json:"subject"`
	Owner   string        `json:"owner"`
	// Attempts counts its claims, and CostUSD adds up all its runs.
	Attempts int     `json:"attempts"`
	CostUSD  float64 `json:"costUSD"`
}

// Finished is a completed task.
type Finished struct {
	Effort
	CompletedAt events.Time `json:"completedAt"`
	// Seconds is the length of its last claim, and of its worker's runs before that.
	Seconds float64 `json:"seconds"`
	// Work is what its worker committed. Failing that, it is what its last claim changed by
	// its checkpoint, and has no branch. It is nil if neither is known.
	Work *events.Work `json:"work"`
	// Whereabouts is where the work lies now. Only a caller that has the repository can add it.
	Whereabouts Whereabouts `json:"whereabouts,omitzero"`
}

// UnderWay is a task in progress.
type UnderWay struct {
	Effort
	// Seconds is the age of its claim.
	Seconds float64 `json:"seconds"`
	// Submitted says that its worker has yet to check and land the work.
	Submitted bool `json:"submitted,omitempty"`
}

// Answer implements Query.
func (q Report) Answer(ctx context.Context, v View) (Digest, error) {
	if q.StalledAfter < 0 || q.Limit < 0 {
		return Digest{}, errNegative()
	}
	first, since, err := q.start(ctx, v)
	if err != nil {
		return Digest{}, err
	}
	d := Digest{Since: since, Now: v.Now, Completed: []Finished{}, Running: []UnderWay{}}
	open := Incidents{StalledAfter: q.StalledAfter, AllLists: q.AllLists, Found: q.Found, Open: true}
	limit, inquiries := cmp.Or(q.Limit, DefaultReportLimit), open.inquiries(v)
	d.addCompleted(inquiries, first, limit)
	for _, in := range inquiries {
		in.brief = true
		d.addRunning(in.list, limit)
		d.CostUSD = roundCost(d.CostUSD + in.book.spentBefore(v.Head.Seq+1) - in.book.spentBefore(first))
	}
	for list := range v.State.Lists() {
		if !q.AllLists && list.Name != v.ListName && list.LastTask > 0 {
			d.OtherLists++
		}
	}
	needs, total := mostUrgent(inquiries, open, cmp.Or(q.Limit, DefaultNeedsLimit))
	d.NeedsYouTotal = total
	d.NeedsYou, err = word(ctx, v, needs)
	return d, err
}

// start gives the first event of the stretch, and the time at which the stretch begins.
func (q Report) start(ctx context.Context, v View) (uint64, events.Time, error) {
	point := cmp.Or(q.Since, &Point{Age: DefaultReportAge})
	if point.isTime() {
		since := point.time(v.Now)
		return v.seqAt(since-1) + 1, since, nil
	}
	return v.Resolve(ctx, &Point{Seq: max(point.Seq, min(v.Head.Seq, 1))})
}

func mostUrgent(inquiries []*inquiry, open Incidents, limit int) (needs []lead, total int) {
	blocks := map[lead]int{}
	for _, in := range inquiries {
		leads, count := in.leads(open, limit, seqRange{0, maxSeq})
		// Every question is here as one, whatever its age.
		others := slices.DeleteFunc(leads, func(l lead) bool { return l.kind == Unanswered })
		needs, total = append(needs, others...), total+count-(len(leads)-len(others))
		for question := range in.questions() {
			l := lead{in: in, kind: Question, task: question.ID, seq: in.view.firstSeq(question)}
			needs, blocks[l] = append(needs, l), len(in.heldUp(question))
			total++
		}
	}
	slices.SortStableFunc(needs, func(a, b lead) int {
		if a.kind == Question && b.kind == Question {
			return cmp.Or(cmp.Compare(blocks[b], blocks[a]), byAge(a, b))
		}
		return cmp.Or(cmp.Compare(a.kind.rank(), b.kind.rank()), byAge(b, a))
	})
	return needs[:min(len(needs), limit)], total
}

func (d *Digest) addCompleted(inquiries []*inquiry, first uint64, limit int) {
	type listed struct {
		completion
		in *inquiry
	}
	var all []listed
	for _, in := range inquiries {
		done := in.book.Done[in.book.doneBefore(first):]
		d.CompletedTotal += len(done)
		for _, c := range newest(done, limit) {
			all = append(all, listed{c, in})
		}
	}
	slices.SortFunc(all, func(a, b listed) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, c := range newest(all, limit) {
		d.Completed = append(d.Completed, c.in.finished(c.completion))
	}
}

func (in *inquiry) finished(c completion) Finished {
	task, at := in.list.Task(c.Task), in.view.timeOf(uint64(c.Seq))
	var took time.Duration
	// An import may have reopened the task since.
	if task.Token != 0 && task.Token < uint64(c.Seq) {
		took = at.Sub(in.view.timeOf(task.Token))
	}
	for run := range in.list.RunsOf(task.ID) {
		if run.Attempt != 0 && run.Attempt != task.Token && run.EndedAt != 0 {
			took += run.EndedAt.Sub(run.StartedAt)
		}
	}
	return Finished{Effort: effortOf(in.list, task), CompletedAt: at, Seconds: seconds(took), Work: workOf(task)}
}

func workOf(task *projections.Task) *events.Work {
	last := task.Checkpoints.Changed
	if task.Work != nil || last == nil || last.Claim != task.Token {
		return task.Work
	}
	work := last.Work
	work.Branch = "" // it was only checked out
	return &work
}

func (d *Digest) addRunning(list *projections.List, limit int) {
	d.Counts = d.Counts.Plus(list.Counts())
	d.RunningTotal = d.Counts.InProgress
	for task := range list.WithStatus(projections.InProgress) {
		if len(d.Running) == limit {
			break
		}
		d.Running = append(d.Running, UnderWay{
			Effort: effortOf(list, task), Seconds: seconds(d.Now.Sub(task.Claim.Since)),
			Submitted: task.Submission != nil,
		})
	}
}

func effortOf(list *projections.List, task *projections.Task) Effort {
	effort := Effort{
		ID: task.ID, List: list.Name, Subject: task.Subject, Owner: task.Owner, Attempts: int(task.Attempts.Ended) + 1,
	}
	for run := range list.RunsOf(task.ID) {
		if run.Usage != nil {
			effort.CostUSD = roundCost(effort.CostUSD + run.Usage.CostUSD)
		}
	}
	return effort
}

func seconds(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1000 }
