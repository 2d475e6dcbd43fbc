// Package importer turns a reading of a running job into a scenario, and replays it against what was observed.
package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/internal/printable"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
)

// Import is a job as a scenario.
type Import struct {
	Job *reading.Job
	// Release is the cluster's version of Flink.
	Release  string
	Scenario *scenarios.File
	// Text is the scenario with its comments.
	Text   []byte
	Values []Value
	// Warnings say where the scenario is not the job.
	Warnings []string
	// Replay is nil if no checkpoint had completed.
	Replay *Replay
}

// Value is one value of the scenario, and where it comes from.
type Value struct {
	Path     string `json:"path"`
	Value    string `json:"value"`
	Measured bool   `json:"measured"`
	Note     string `json:"note"`
}

// draft is an import in the making.
type draft struct {
	Import
	cluster   *reading.Cluster
	version   model.Version
	settings  model.Settings
	operators []*operator
	// history is the completed checkpoints whose parts are known.
	history []reading.Checkpoint
	// slots is how many of the job's slots one TaskManager holds.
	slots int
	index map[string]int
}

// From imports one job of a reading. An error says why no scenario can stand for it, or is the context's.
func From(ctx context.Context, r *reading.Reading, job *reading.Job) (*Import, error) {
	d := &draft{Job: job, Release: r.Cluster.Flink, cluster: &r.Cluster, index: map[string]int{}}
	if err := d.begin(r.Unread); err != nil {
		return nil, fmt.Errorf("cannot import %q: %w", job.Name, err)
	}
	d.describeSettings()
	d.describeFlows()
	d.describeState()
	d.describeCluster()
	d.describeStorage()
	err := d.fitState(ctx)
	if err == nil {
		d.Scenario, err = d.file()
	}
	if err == nil {
		d.Replay, err = d.replay(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot import %q: %w", job.Name, err)
	}
	d.Text = sealed(d.Scenario.TOML(d.comments()))
	return &d.Import, nil
}

func (d *draft) begin(unread []string) (err error) {
	if d.Job.Batch {
		return errors.New("it is a batch job, and only streaming jobs take checkpoints")
	}
	if d.Job.State != reading.Running {
		return fmt.Errorf("it is %s, and its figures can be measured only while it runs", d.Job.State)
	}
	if d.version, err = options.ParseVersion(d.Release); d.version == 0 {
		return err
	} else if err != nil {
		d.warn("Flink %s is not modelled, so it is simulated as %s.", d.Release, d.version)
	}
	if len(unread) > 0 {
		d.warn("The cluster would not give %s, so more is assumed.", human.List(unread, "or"))
	}
	if d.readGraph(); len(d.operators) == 0 {
		return errors.New("it has no task that has not finished")
	}
	d.history = slices.DeleteFunc(d.Job.Completed(), func(c reading.Checkpoint) bool { return c.Parts == nil })
	d.measured("flink_version", d.version.String(), "the cluster runs %s", d.Release)
	duration := time.Hour
	if settings := d.Job.Checkpointing; settings != nil {
		duration = min(max(duration, 10*min(settings.Interval.Duration(), 24*time.Hour)), 7*24*time.Hour)
	}
	d.assumed("duration", durationText(duration), "make it long enough for the faults that you add")
	return nil
}

func (d *draft) warn(format string, args ...any) {
	d.Warnings = append(d.Warnings, printable.Line(fmt.Sprintf(format, args...)))
}

func (d *draft) measured(path, value, format string, args ...any) {
	d.set(Value{path, value, true, fmt.Sprintf(format, args...)})
}

func (d *draft) assumed(path, value, format string, args ...any) {
	d.set(Value{path, value, false, fmt.Sprintf(format, args...)})
}

func (d *draft) set(v Value) {
	v.Note = printable.Line(v.Note)
	if i, known := d.index[v.Path]; known {
		d.Values[i] = v
		return
	}
	d.index[v.Path] = len(d.Values)
	d.Values = append(d.Values, v)
}

// file returns the scenario as it stands: the names and edges as text, and every value set on top of that.
func (d *draft) file() (*scenarios.File, error) {
	type bare struct {
		Name   string `toml:"name"`
		Inputs []edge `toml:"inputs,omitempty"`
	}
	skeleton := struct {
		Name      string `toml:"name"`
		Operators []bare `toml:"operator"`
	}{Name: slug(d.Job.Name, "job")}
	for _, o := range d.operators {
		skeleton.Operators = append(skeleton.Operators, bare{o.name, o.inputs})
	}
	var text bytes.Buffer
	if err := toml.NewEncoder(&text).Encode(skeleton); err != nil {
		return nil, err
	}
	file, err := scenarios.Parse("", text.Bytes())
	if err != nil {
		return nil, err
	}
	overrides := make([]scenarios.Override, len(d.Values))
	for i, v := range d.Values {
		overrides[i] = scenarios.Override{Path: v.Path, Value: v.Value}
	}
	return file.With(overrides...)
}

func (d *draft) comments() map[string]string {
	head := fmt.Sprintf("Imported from the job %s, as it ran at %s.\n", printable.Line(strconv.Quote(d.Job.Name)), d.Job.Now.Time().Format("2006-01-02 15:04 UTC")) +
		"Each value is marked as measured or assumed. Flink keys that are left out are at their defaults.\n" +
		"Check what is assumed, then add a [[fault]]."
	for _, warning := range d.Warnings {
		head += "\nNote: " + warning
	}
	comments := map[string]string{"": head}
	for _, v := range d.Values {
		comment := map[bool]string{true: "measured: ", false: "assumed: "}[v.Measured]
		// The keys of a source, a state or a sink share a line.
		if parts := strings.Split(v.Path, "."); parts[0] == "operator" && len(parts) > 3 {
			comment += parts[3] + ": "
		}
		comments[v.Path] = comment + v.Note
	}
	for _, o := range d.operators {
		comments[o.path("name")] = printable.Line(reading.Label(o.vertex.Name))
		if len(o.inputs) > 0 {
			comments[o.path("inputs")] = printable.Line("measured: " + o.inputsNote())
		}
	}
	return comments
}
