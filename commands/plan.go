package commands

import (
	"fmt"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Plan creates several tasks with their edges, whole or not at all.
type Plan struct {
	Tasks []Step `json:"tasks"`
	// BlockedBy names existing tasks that the whole plan waits for.
	BlockedBy []projections.Ref `json:"blockedBy,omitempty"`
	// Ask, if given, asks a person for approval. The whole plan waits for that.
	Ask string `json:"ask,omitempty"`
}

// Step is one task of a plan. Its references are other steps' keys, in any
// order, or existing tasks; a key wins over an ID that is spelt the same.
type Step struct {
	Key projections.Ref `json:"key,omitempty"`
	Create
}

// Planned holds a plan's tasks in the order of its steps.
type Planned struct {
	Tasks    []projections.View `json:"tasks"`
	Question *projections.View  `json:"question,omitempty"`
}

// Decide implements Command.
func (p Plan) Decide(d *Draft) error {
	if len(p.Tasks) > events.MaxEvents {
		return errTooManyEvents(len(p.Tasks))
	}
	keys := planKeys{before: d.List().LastTask, ids: map[projections.Ref]events.TaskID{}}
	for i, step := range p.Tasks {
		if _, taken := keys.ids[step.Key]; taken && step.Key != "" {
			return step.explain(i, Invalid.Errorf("the key is used twice").WithHint("Give each task its own key."))
		}
		keys.ids[step.Key] = keys.before + events.TaskID(i) + 1
	}
	for _, pass := range []func(Step, *Draft, planKeys, events.TaskID) error{Step.create, Step.connect} {
		for i, step := range p.Tasks {
			if err := pass(step, d, keys, keys.before+events.TaskID(i)+1); err != nil {
				return step.explain(i, err)
			}
			if len(d.Events) > events.MaxEvents {
				return errTooManyEvents(len(d.Events))
			}
		}
	}
	return p.gate(d, keys)
}

// gate makes the plan wait. Children wait through their parents.
func (p Plan) gate(d *Draft, keys planKeys) error {
	blockers, err := planKeys{before: keys.before}.resolve(d, p.BlockedBy...)
	if err != nil {
		return err
	}
	if p.Ask != "" {
		if err := (Ask{Text: p.Ask, Approval: true}).Decide(d); err != nil {
			return err
		}
		blockers = append(blockers, projections.Ref(d.List().LastTask.String()))
	}
	for i := 0; i < len(p.Tasks) && len(blockers) > 0 && len(d.Events) <= events.MaxEvents; i++ {
		if task := d.List().Task(keys.before + events.TaskID(i) + 1); task.Parent <= keys.before {
			if err := d.linkAll(task.ID, blockers, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reply gives the new tasks.
func (p Plan) Reply(o Outcome) (Planned, error) {
	planned := Planned{Tasks: []projections.View{}}
	for _, e := range o.Events {
		if e.Type == events.TaskCreated {
			planned.Tasks = append(planned.Tasks, o.View(e.Task))
		}
	}
	if p.Ask != "" {
		planned.Tasks, planned.Question = planned.Tasks[:len(p.Tasks)], &planned.Tasks[len(p.Tasks)]
	}
	return planned, nil
}

func (s Step) create(d *Draft, keys planKeys, id events.TaskID) error {
	created, err := s.Event(d.Now)
	if err != nil {
		return err
	}
	// A parent that comes later in the plan is set by connect.
	if later := keys.ids[s.Parent] >= id; s.Parent != "" && !later {
		parent, err := keys.resolve(d, s.Parent)
		if err != nil {
			return err
		}
		created.Parent, err = d.findParent(parent[0])
		if err != nil {
			return err
		}
	}
	_, err = d.create(created)
	return err
}

func (s Step) connect(d *Draft, keys planKeys, id events.TaskID) error {
	if parent := keys.ids[s.Parent]; s.Parent != "" && parent >= id {
		if err := d.move(d.List().Task(id), projections.Ref(parent.String())); err != nil {
			return err
		}
	}
	blockedBy, err := keys.resolve(d, s.BlockedBy...)
	if err != nil {
		return err
	}
	blocks, err := keys.resolve(d, s.Blocks...)
	if err != nil {
		return err
	}
	return d.linkAll(id, blockedBy, blocks)
}

// explain says which step a refusal is about.
func (s Step) explain(index int, err error) error {
	refusal := *AsError(err)
	name := fmt.Sprintf("task %d of the plan", index+1)
	if s.Key != "" {
		name += fmt.Sprintf(" (%.80q)", string(s.Key))
	}
	refusal.Message = name + ": " + refusal.Message
	return &refusal
}

type planKeys struct {
	before events.TaskID // the last ID from before the plan
	ids    map[projections.Ref]events.TaskID
}

// resolve turns keys into IDs. The IDs that the plan itself is about to take
// are refused: which they are depends on what other agents do meanwhile.
func (k planKeys) resolve(d *Draft, refs ...projections.Ref) ([]projections.Ref, error) {
	resolved := make([]projections.Ref, len(refs))
	for i, ref := range refs {
		if id, ok := k.ids[ref]; ok && ref != "" {
			ref = projections.Ref(id.String())
		} else if task := d.List().Find(ref); task == nil || task.ID > k.before {
			return nil, NotFound.Errorf("%.80q is neither a key of this plan nor an existing task", string(ref)).
				WithHint(`Check its spelling, or give the task that you mean a "key".`)
		}
		resolved[i] = ref
	}
	return resolved, nil
}
