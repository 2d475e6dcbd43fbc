package scenarios

import (
	"slices"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

// Built is a validated scenario, and all else that its file says.
type Built struct {
	Scenario *model.Scenario
	// Flink has the effective settings, each with its origin.
	Flink  *options.Config
	Expect []Expectation
	// Assumed lists the inputs that the file leaves out and that bear on this scenario.
	Assumed []Assumption
	// Warnings name what was ignored or is not modelled, a line each.
	Warnings []string
	// Inputs are the files that the scenario is made of, which no output may replace.
	Inputs []string
	// Runs is 0 if the file does not say.
	Runs int
	// AlertRules is the path of a Prometheus rule file, usable from the working directory, or empty.
	AlertRules  string
	AlertLabels map[string]string
}

// Build validates the scenario and fills in every default.
func (f *File) Build() (*Built, error) {
	b, err := f.build()
	if err != nil {
		return nil, err
	}
	built := &Built{
		Scenario: &b.Scenario, Flink: b.config, Expect: b.expect, Assumed: b.assumed(),
		Warnings: append(b.config.Warnings(), b.warnings...), Inputs: slices.Clone(f.inputs), Runs: b.runs, AlertLabels: b.alertLabels,
	}
	if b.alertRules != "" {
		built.AlertRules = beside(f.root.child("alert_rules"))
	}
	return built, nil
}

// builder is one call of Build.
type builder struct {
	*draft
	file *File
	root *node
	keys []key

	config *options.Config
	// operators and faults are in the order written. index gives an operator's place in the model by its name.
	operators   []*operatorDraft
	faults      []*faultDraft
	index       map[string]int
	expect      []Expectation
	alertLabels map[string]string
	warnings    []string
}

func (f *File) build() (*builder, error) {
	b := &builder{draft: newDraft(), file: f, root: f.root}
	b.keys = b.draft.keys()
	for _, step := range []func() error{
		b.readTop, b.readFlink, b.readOperators, b.connect, b.assumeCapacities, b.sizeCluster, b.readFaults,
		b.checkCheckpoints, b.readExpect, b.readAlertLabels,
	} {
		if err := step(); err != nil {
			return nil, f.located(err)
		}
	}
	return b, nil
}

func (b *builder) warn(warning *Error) {
	b.warnings = append(b.warnings, b.file.located(warning).Error())
}

func (b *builder) readTop() error {
	b.Name = b.file.defaultName()
	if err := bind(b.root, "", b.keys); err != nil {
		return err
	}
	if b.firstCheckpoint != notGiven {
		b.FirstCheckpoint = new(b.firstCheckpoint)
	}
	return nil
}

func (b *builder) readFlink() (err error) {
	if b.config, err = b.file.Flink(); err != nil {
		return err
	}
	b.Flink, b.version = b.config.Settings, b.config.Settings.Version.String()
	return nil
}

func (b *builder) sizeCluster() error {
	cluster, perTaskManager := b.root.child("cluster"), b.Flink.SlotsPerTaskManager
	need := b.Flink.TaskManagersFor(b.Slots())
	if b.sized = b.Cluster.TaskManagers == 0; b.sized {
		b.Cluster.TaskManagers = need + b.spares
		return nil
	}
	if spares := cluster.child("spares"); spares != nil {
		b.warn(spares.errorf("cluster.spares", "is ignored, as task_managers is given and counts the spares too"))
	}
	if b.spares = max(0, b.Cluster.TaskManagers-need); b.Cluster.TaskManagers < need && !b.Flink.Scheduler.Adaptive {
		return cluster.nearest("task_managers").errorf("cluster.task_managers",
			"too few slots: the job needs %d and has %d, with %s of %s; set it to %d, or raise taskmanager.numberOfTaskSlots",
			b.Slots(), b.Cluster.TaskManagers*perTaskManager, human.Plural(b.Cluster.TaskManagers, "TaskManager"),
			human.Plural(perTaskManager, "slot"), need)
	}
	return nil
}

func (b *builder) checkCheckpoints() error {
	c := b.Flink.Checkpoints
	for _, o := range b.operators {
		switch {
		case o.sink.Guarantee != model.ExactlyOnce:
		case c.Interval == 0:
			b.warn(o.errorf("sink", "an exactly-once sink commits only at checkpoints, which are off; set execution.checkpointing.interval"))
		case c.AtLeastOnce:
			b.warn(o.errorf("sink", "with AT_LEAST_ONCE checkpoints an exactly-once sink can commit records twice, more often "+
				"than the simulation shows; set execution.checkpointing.mode = EXACTLY_ONCE"))
		}
	}
	if c.Interval == 0 {
		return nil
	}
	quickest := (b.Cluster.RPCTime + b.Storage.Latency.Quantile(0.5)).Seconds() / float64(c.MaxConcurrent)
	if n := b.Duration.Seconds() / max(c.Interval.Seconds(), c.MinPause.Seconds(), quickest); n > maxCheckpoints {
		return b.root.nearest("duration").errorf("duration",
			"a run would take %s checkpoints, and the limit is %s; shorten it, or lengthen execution.checkpointing.interval",
			human.Count(n), human.Count(maxCheckpoints))
	}
	return nil
}

func (b *builder) readAlertLabels() error {
	b.alertLabels = map[string]string{}
	for _, n := range b.root.child("alert_labels").items() {
		if !n.scalar() {
			return n.errorf(join("alert_labels", n.name), "%s is not text", n.described())
		}
		b.alertLabels[n.name] = n.text
	}
	return nil
}

func (b *builder) assumed() []Assumption {
	var found []Assumption
	for _, o := range b.operators {
		found = append(found, assumed(o.written, o.path(), o.declared, &b.Scenario)...)
	}
	top := b.root
	if b.file.config != nil && b.file.config.Version != 0 {
		top = top.with(textNode(b.version).named("flink_version"))
	}
	found = append(found, assumed(top, "", b.keys, &b.Scenario)...)
	for i, n := range b.root.child("fault").items() {
		found = append(found, assumed(n, join("fault", label(n, i)), b.faults[i].keys(), &b.Scenario)...)
	}
	return found
}
