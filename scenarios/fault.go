package scenarios

import (
	"fmt"
	"slices"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/strategy"
)

// faultDraftFor starts from the defaults of the kind that n names. With none, it takes only the common keys.
func faultDraftFor(n *node) *faultDraft {
	if kind := n.child("kind"); kind != nil {
		if probe := newFaultDraft(""); findKey(probe.commonKeys(), "kind").field.read(kind) == nil {
			return newFaultDraft(probe.Kind)
		}
	}
	return newFaultDraft("")
}

// faultReader checks one [[fault]] against the job.
type faultReader struct {
	*faultDraft
	job     *builder
	written *node
	path    string
}

func (b *builder) readFaults() error {
	faults := b.root.child("fault")
	if err := checkTables(faults); err != nil {
		return err
	}
	occurrences := 0.0
	for i, n := range faults.items() {
		r := faultReader{faultDraftFor(n), b, n, join("fault", label(n, i))}
		for _, step := range []func() error{r.read, r.checkTiming, r.findOperator, r.checkTargets, r.checkRescale} {
			if err := step(); err != nil {
				return err
			}
		}
		if occurrences += r.occurrences(); occurrences > maxOccurrences {
			return n.errorf(r.path, "faults would happen %s times in a run, and the limit is %s; lengthen the gaps or shorten duration",
				human.Count(occurrences), human.Count(maxOccurrences))
		}
		b.faults, b.Faults = append(b.faults, r.faultDraft), append(b.Faults, r.Fault)
	}
	return nil
}

func (r faultReader) errorf(name, format string, args ...any) *Error {
	return r.written.nearest(name).errorf(join(r.path, name), format, args...)
}

func (r faultReader) given(name string) bool { return r.written.child(name) != nil }

func (r faultReader) read() error {
	if len(r.job.Operators) == 1 && slices.Contains(r.info.Required, "operator") {
		r.operator = r.job.Operators[0].Name
	}
	if err := bind(r.written, r.path, r.allKeys()); err != nil {
		return err
	}
	for _, k := range r.effectKeys() {
		if r.given(k.name) && !r.takes(k.name) {
			own := slices.Concat(r.info.Required, r.info.Optional)
			return r.errorf(k.name, "a fault of kind %s does not take it; it takes %s", r.Kind, human.List(append(own, "the keys of timing"), "and"))
		}
		if slices.Contains(r.info.Required, k.name) && !r.given(k.name) && k.name != "operator" {
			return r.errorf(k.name, "is missing, and kind %s needs it. %s", r.Kind, k.meaning)
		}
	}
	if (r.Kind == model.Slowdown || r.Kind == model.StorageSlowdown) && r.Factor > 1 {
		r.job.warn(r.errorf("factor", "%g makes it faster; for %[1]g times as slow, write %.2g", r.Factor, 1/r.Factor))
	}
	if r.Kind == model.Exception && r.given("duration") && r.Cause != strategy.Permanent {
		return r.errorf("duration", `an exception is over at once; for one that returns set cause = "permanent", or use kind = "outage"`)
	}
	return nil
}

func (r faultReader) checkTiming() error {
	if !r.given("at") {
		r.At = r.Every
	}
	switch {
	case !r.given("at") && !r.given("every") && !r.given("mtbf") && !r.given("after"):
		return r.errorf("at", `is missing; say when the fault happens, as in at = "2h", every = "24h" or mtbf = "8h"`)
	case r.given("every") && r.given("mtbf"):
		return r.errorf("mtbf", "a fault is on a timetable or at random, not both; remove every or mtbf")
	case r.Delay > 0 && !r.given("after"):
		return r.errorf("delay", `counts from an event; add after = "checkpoint-completed", or put the time in at`)
	case r.Spread > 0 && !r.given("burst"):
		return r.errorf("spread", "is the length of a burst; add burst = 5, or remove it")
	case r.At >= r.job.Duration:
		r.job.warn(r.errorf("at", "the run ends at %s, so this fault never happens", human.Duration(r.job.Duration)))
	}
	return nil
}

func (r faultReader) occurrences() float64 {
	times := 1.0
	if gap := max(r.Every, r.MTBF); gap > 0 {
		times += float64(max(0, r.job.Duration-r.At)) / float64(gap)
	}
	return times * float64(r.Burst)
}

func (r faultReader) findOperator() error {
	if r.operator == "" {
		if slices.Contains(r.info.Required, "operator") {
			return r.errorf("operator", "is missing, and kind %s needs it; use %s", r.Kind, human.List(labels(r.job.root.child("operator").items()), "or"))
		}
		return nil
	}
	index, ok := r.job.index[r.operator]
	if !ok {
		return r.errorf("operator", "%s", r.job.noOperator(r.operator))
	}
	switch o := r.job.Operators[index]; {
	case r.info.OnSources && o.Source == nil:
		return r.errorf("operator", "%s is not a source, and kind %s hits sources; name one, or leave it out to hit them all", o.Name, r.Kind)
	case r.Kind == model.LockWait && (o.Sink == nil || o.Sink.JDBC == nil):
		return r.errorf("operator", "%s is not a JDBC sink; give it sink = { jdbc = {} }", o.Name)
	}
	r.Operator = index
	return nil
}

func (r faultReader) checkTargets() error {
	for name, target := range map[string]*int{"subtask": &r.Subtask, "task_manager": &r.TaskManager} {
		if *target == model.Random && !r.given(name) && r.MTBF == 0 && r.Burst == 1 {
			*target = 0
		}
	}
	if r.TaskManager >= r.job.Cluster.TaskManagers {
		return r.errorf("task_manager", "%s", outOfRange(r.TaskManager, r.job.Cluster.TaskManagers, "the cluster", "TaskManager"))
	}
	if r.Operator != model.All && r.Subtask >= r.job.Operators[r.Operator].Parallelism {
		return r.errorf("subtask", "%s", outOfRange(r.Subtask, r.job.Operators[r.Operator].Parallelism, r.operator, "subtask"))
	}
	return nil
}

func outOfRange(index, count int, owner, noun string) string {
	return fmt.Sprintf("%d is out of range, as %s has %s; give 0 to %d", index, owner, human.Plural(count, noun), count-1)
}

func (r faultReader) checkRescale() error {
	if r.Kind != model.RescaleJob {
		return nil
	}
	for i, o := range r.job.Operators {
		hit := r.Operator == model.All || r.Operator == i
		keyGroups := r.job.Flink.MaxParallelism
		if keyGroups == 0 && o.State != nil {
			keyGroups = derivedKeyGroups(o.Parallelism)
		}
		if hit && keyGroups > 0 && r.Parallelism > keyGroups {
			return r.errorf("parallelism", "%d is above the max parallelism of %s, %d, which a restore cannot change; lower it, or raise pipeline.max-parallelism",
				r.Parallelism, o.Name, keyGroups)
		}
		for _, input := range o.Inputs {
			if input.Partitioning == model.Forward && r.Operator != model.All && hit != (r.Operator == input.From) && r.Parallelism != o.Parallelism {
				return r.errorf("operator", "a forward edge joins %s to %s; rescale all operators, or give that input another partitioning",
					r.job.Operators[input.From].Name, o.Name)
			}
		}
	}
	return nil
}

// derivedKeyGroups is Flink's default max parallelism.
func derivedKeyGroups(parallelism int) int {
	groups := 128
	for groups < parallelism+parallelism/2 && groups < maxParallelism {
		groups *= 2
	}
	return groups
}

// WithFaults returns the scenario with these faults in place of its own, and without variants, which may name those.
// Operator indexes are those of [Built.Scenario]. Fields that a fault's kind does not read are dropped.
func (f *File) WithFaults(faults []model.Fault) (*File, error) {
	changed := *f
	changed.root = f.root.without("fault", "variant")
	b, err := changed.build()
	if err != nil {
		return nil, err
	}
	written := &node{name: "fault", shape: list}
	for i, fault := range faults {
		d := newFaultDraft(fault.Kind)
		if d.takes("operator") && fault.Operator != model.All {
			if fault.Operator < 0 || fault.Operator >= len(b.Operators) {
				return nil, place{file: f.name}.errorf(fmt.Sprintf("fault.%d.operator", i), "%s", outOfRange(fault.Operator, len(b.Operators), "the job", "operator"))
			}
			d.operator = b.Operators[fault.Operator].Name
		}
		d.Fault = fault
		written.children = append(written.children, d.written())
	}
	changed.root = changed.root.with(written)
	return &changed, nil
}

// written leaves out the optional keys that are at their default.
func (f *faultDraft) written() *node {
	f.Burst = max(f.Burst, 1)
	n, defaults := shown(f.keys()), shown(newFaultDraft(f.Kind).keys())
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		switch {
		case child.name == "kind" || child.name == "at" || slices.Contains(f.info.Required, child.name):
			return false
		case child.name == "duration" && f.Kind == model.Exception && f.Cause != strategy.Permanent:
			return true
		case child.name == "spread":
			return f.Burst == 1
		}
		return child.text != "random" && child.asOverride() == defaults.child(child.name).asOverride()
	})
	return n
}
