package importer_test

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flinksim/flinksim/internal/live/importer"
	"github.com/flinksim/flinksim/internal/live/mock"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/scenarios"
)

const sqlJob = "insert-into_default_catalog.default_database.totals"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var saved sync.Map

// read returns a reading of a saved cluster that the test may change.
func read(t testing.TB, cluster string) *reading.Reading {
	text, _ := saved.LoadOrStore(cluster, sync.OnceValue(func() []byte { return must(mock.New(cluster).Read(t).Encode()) }))
	return must(reading.Decode(text.(func() []byte)()))
}

// imported also reads the scenario back from its text, so that every test judges what the user gets.
func imported(t testing.TB, r *reading.Reading, job string) *importer.Import {
	t.Helper()
	i, err := importer.From(t.Context(), r, mock.Job(t, r, job))
	if err != nil {
		t.Fatal(err)
	}
	if i.Scenario, err = scenarios.Parse("job.toml", i.Text); err != nil {
		t.Fatalf("%v in\n%s", err, i.Text)
	}
	return i
}

func build(t testing.TB, file *scenarios.File) *model.Scenario {
	t.Helper()
	built, err := file.Build()
	if err != nil {
		t.Fatal(err)
	}
	return built.Scenario
}

func near[F ~float64](t *testing.T, what string, got, want F, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got/want)-1) <= tolerance) {
		t.Errorf("%s = %v, want %v within %v", what, got, want, tolerance)
	}
}

func wantValues(t *testing.T, i *importer.Import, want map[string]string) {
	t.Helper()
	for path, text := range want {
		if got, err := i.Scenario.Get(path); err != nil || got.Text != text {
			t.Errorf("%s = %q (%v), want %q", path, got.Text, err, text)
		}
	}
}

func wantAssumed(t *testing.T, i *importer.Import, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if !slices.ContainsFunc(i.Values, func(v importer.Value) bool { return v.Path == path && !v.Measured }) {
			t.Errorf("%s is not marked as assumed", path)
		}
	}
}

func wantWarning(t *testing.T, i *importer.Import, text string) {
	t.Helper()
	if all := strings.Join(i.Warnings, "\n"); !strings.Contains(all, text) {
		t.Errorf("no warning says %q:\n%s", text, all)
	}
}

func TestFindsTheFiguresThatTheProbeWasGiven(t *testing.T) {
	for cluster, version := range map[string]string{"healthy-1.18": "1.18", "healthy-1.20": "1.20", "healthy-2.2": "2.2", "young-2.2": "2.2"} {
		t.Run(cluster, func(t *testing.T) {
			t.Parallel()
			i := imported(t, read(t, cluster), "probe")
			got, want := build(t, i.Scenario), build(t, must(scenarios.Load("testdata/proof/healthy-"+version+".toml")))
			if got.Flink.Version != want.Flink.Version || got.Flink.Checkpoints != want.Flink.Checkpoints || got.Flink.State != want.Flink.State ||
				got.Cluster.Kind != model.Standalone || got.Cluster.TaskManagers != 2 || got.Flink.MaxParallelism != 120 {
				t.Errorf("got %+v on %+v, want %+v", got.Flink, got.Cluster, want.Flink)
			}
			wantValues(t, i, map[string]string{"flink.restart-strategy.type": "fixed-delay", "flink.restart-strategy.fixed-delay.attempts": "20"})
			for n, o := range got.Operators {
				given := want.Operators[n]
				if o.Name != given.Name || o.Parallelism != given.Parallelism || !slices.Equal(o.Inputs, given.Inputs) || o.HotShare != 0 || (o.State == nil) != (given.State == nil) {
					t.Fatalf("got %+v, want %+v", o, given)
				}
				// Flink's own work on each record comes on top of the probe's.
				near(t, o.Name+" capacity", o.Capacity, given.Capacity, 0.2)
				near(t, o.Name+" record size", o.RecordSize, given.RecordSize, 0.04)
				near(t, o.Name+" selectivity", o.Selectivity, 1, 0.01)
			}
			near(t, "rate", got.InputRate(), want.InputRate(), 0.01)
			near(t, "bandwidth", got.Storage.Bandwidth, want.Storage.Bandwidth, 0.05)
			near(t, "state size", got.Operators[1].State.Size, want.Operators[1].State.Size, 0.1)
			if got.Flink.State.RocksDB {
				near(t, "entry size", got.Operators[1].State.EntrySize, model.KB, 0.1)
			}
			// Ten checkpoints hold two or three compactions, where the long run has two and a half.
			near(t, "replayed duration", i.Replay.Predicted.Seconds, i.Replay.Observed.Seconds, 0.25)
			near(t, "replayed full size", i.Replay.Predicted.Full, i.Replay.Observed.Full, 0.05)
		})
	}
}

func TestEveryValueSaysWhereItComesFrom(t *testing.T) {
	t.Parallel()
	lines := strings.Split(string(imported(t, read(t, "session-2.2"), "orders <eu>").Text), "\n")
	value, basis := regexp.MustCompile(`^\S+ = `), regexp.MustCompile(`^# (measured|assumed): \S`)
	values := 0
	for n, line := range lines {
		if value.MatchString(line) && !strings.HasPrefix(line, "name = ") {
			if values++; !basis.MatchString(lines[n-1]) {
				t.Errorf("%s comes after %q", line, lines[n-1])
			}
		}
	}
	if values < 40 {
		t.Errorf("only %d values were checked", values)
	}
}

func TestAJobAsPeopleWriteThem(t *testing.T) {
	for _, version := range []string{"1.18", "1.20", "2.2"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			i := imported(t, read(t, "session-"+version), "orders <eu>")
			got := build(t, i.Scenario)
			var graph []string
			operator := map[string]model.Operator{}
			for _, o := range got.Operators {
				operator[o.Name] = o
				for _, input := range o.Inputs {
					graph = append(graph, got.Operators[input.From].Name+" "+string(input.Partitioning)+" "+o.Name)
				}
			}
			slices.Sort(graph)
			if want := []string{
				"kafka-orders-eu-more rebalance map", "kafka-orders-eu-more rebalance rejects", "map hash totals", "map-2 rescale map-3",
				"rules broadcast map", "totals rebalance map-2",
			}; !slices.Equal(graph, want) {
				t.Errorf("edges = %q", graph)
			}
			wantWarning(t, i, "Source: Seed")
			wantAssumed(t, i, "operator.totals.state.entry_size")
			source := operator["kafka-orders-eu-more"]
			near(t, "rate", source.Source.Rate, 600, 0.05)
			// A filter keeps three records of four, and a tenth of all go to the side output.
			near(t, "selectivity", source.Selectivity, 0.65, 0.02)
			near(t, "hot share", operator["totals"].HotShare, 0.85, 0.05)
			// The job's own settings beat the cluster's interval of a minute and timeout of seven.
			if want := (model.Checkpoints{
				Interval: 8 * time.Second, Timeout: 10 * time.Minute, MinPause: 2 * time.Second, MaxConcurrent: 1, TolerableFailures: 3,
				Unaligned: true, AlignedTimeout: 5 * time.Second,
			}); got.Flink.Checkpoints != want || !got.Flink.State.Incremental || got.Flink.Heartbeat.Timeout != 70*time.Second {
				t.Errorf("settings = %+v", got.Flink)
			}
		})
	}
}

func TestRestartStrategyOfTheJobBeatsTheClusters(t *testing.T) {
	t.Parallel()
	const prefix = "flink.restart-strategy."
	for _, version := range []string{"1.18", "2.2"} {
		r := read(t, "session-"+version)
		for job, want := range map[string]map[string]float64{
			"orders <eu>":       {"failure-rate.max-failures-per-interval": 4, "failure-rate.failure-rate-interval": 90, "failure-rate.delay": 2.5},
			sqlJob:              {"exponential-delay.initial-backoff": 3, "exponential-delay.max-backoff": 120},
			"no checkpoint yet": {"fixed-delay.attempts": 5, "fixed-delay.delay": 7},
		} {
			file := imported(t, r, job).Scenario
			for key, number := range want {
				if got := must(file.Get(prefix + key)); got.Number != number || !strings.HasPrefix(key, build(t, file).Flink.Restart.Name) {
					t.Errorf("%s on %s: %s = %s, want %v", job, version, key, got.Text, number)
				}
			}
		}
	}
	wantWarning(t, imported(t, read(t, "session-1.20"), sqlJob), "does not show a restart strategy")
	r := read(t, "session-2.2")
	for i := range r.Jobs {
		r.Jobs[i].Restart = "Restart with exponential delay: starting at PT0.5S, increasing by 2,500000, with maximum PT1H30M. Delay resets after PT48H with jitter 0,250000"
	}
	i := imported(t, r, sqlJob)
	wantValues(t, i, map[string]string{prefix + "exponential-delay.backoff-multiplier": "2.5", prefix + "exponential-delay.jitter-factor": "0.25"})
	wantWarning(t, i, "attempts-before-reset-backoff")
}

func TestBackPressureHidesNeitherTheInputNorTheCapacity(t *testing.T) {
	t.Parallel()
	i := imported(t, read(t, "pressed-1.20"), "probe")
	got := build(t, i.Scenario)
	near(t, "rate", got.InputRate(), 800, 0.02)
	near(t, "capacity", got.Operators[1].Capacity, 300, 0.05)
	wantWarning(t, i, "The limit is score")
}

func TestABlockedSourceWhoseLagStandsStillGivesNoMeasuredRate(t *testing.T) {
	r := read(t, "pressed-1.20")
	job := mock.Job(t, r, "probe")
	source := job.Vertices[0].ID
	for _, sample := range job.Samples {
		for _, metric := range []reading.Metric{reading.Pending, reading.SourceRecords} {
			sample.Vertices[source][metric] = job.Samples[0].Vertices[source][metric]
		}
	}
	i := imported(t, r, "probe")
	wantAssumed(t, i, "operator.orders.source.rate")
	wantWarning(t, i, "was blocked")
}

func TestAWindowHasItsMeanOutputWhetherOrNotItJustFired(t *testing.T) {
	t.Parallel()
	for _, firing := range []float64{0, 800} {
		r := read(t, mock.Default)
		job := &r.Jobs[0]
		score := job.Samples[1].Vertices[job.Vertices[1].ID]
		score[reading.RecordsOut] = reading.Spread{Sum: score[reading.RecordsIn].Sum / 50}
		score[reading.RecordsOutRate] = reading.Spread{Max: firing / 2, Sum: firing}
		got := build(t, imported(t, r, "probe").Scenario)
		near(t, "selectivity", got.Operators[1].Selectivity, 0.02, 0.01)
		near(t, "capacity of its consumer", got.Operators[2].Capacity, 2000, 0.1)
	}
}

func TestDeployTimeLeavesOutTheRestore(t *testing.T) {
	t.Parallel()
	r := read(t, "restarted-1.18")
	restore := r.Jobs[0].Vertices[1].Initializing.Duration()
	if got := build(t, imported(t, r, "probe").Scenario).Cluster.DeployTime; restore < 2*time.Second || got > time.Second {
		t.Errorf("deploy time = %v, with a restore of %v", got, restore)
	}
}

func TestJobsWithLittleToMeasure(t *testing.T) {
	t.Parallel()
	session := read(t, "session-1.18")
	off := imported(t, session, "no checkpoints")
	if got := build(t, off.Scenario); got.Flink.Checkpoints.Interval != 0 || got.Flink.Restart.Name != "none" || off.Replay != nil {
		t.Errorf("a job without checkpoints, on a cluster with an interval, has %+v", got.Flink)
	}
	near(t, "rate of a source chained to its sink", build(t, off.Scenario).InputRate(), 20, 0.02)
	wantAssumed(t, off, "operator.ticks.capacity", "storage.bandwidth")
	wantWarning(t, imported(t, session, sqlJob), "grew from")

	r := read(t, mock.Default)
	r.Jobs[0].Checkpoints = nil
	early := imported(t, r, "probe")
	wantAssumed(t, early, "operator.score.state.size", "storage.bandwidth")
	wantWarning(t, early, "state size of score is a placeholder")

	r.Jobs[0].Samples, r.Jobs[0].Checkpointing, r.Cluster = nil, nil, reading.Cluster{Flink: "1.19.2"}
	blind := imported(t, r, "probe")
	wantAssumed(t, blind, "operator.orders.source.rate", "operator.score.capacity", "operator.score.record_size", "cluster.kind")
	wantWarning(t, blind, "no metrics of orders, score and store")
	wantWarning(t, blind, "Flink 1.19.2 is not modelled")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for want, change := range map[string]func(*reading.Reading){
		"it is FAILED":   func(r *reading.Reading) { r.Jobs[0].State = reading.Failed },
		"batch job":      func(r *reading.Reading) { r.Jobs[0].Batch = true },
		"it has no task": func(r *reading.Reading) { r.Jobs[0].Vertices = nil },
	} {
		r := read(t, mock.Default)
		change(r)
		if _, err := importer.From(t.Context(), r, &r.Jobs[0]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	r := read(t, mock.Default)
	job := &r.Jobs[0]
	job.Name = "\"\"\"\n[[fault]]\x1b"
	job.Vertices[0].Name = "[vertex-0]Source: 订单.*\r\nseed = 7"
	job.Vertices[1].Name, job.Vertices[2].Name = "=> \u2028", "Sink: "+strings.Repeat("x", 5000)+"(y)"
	i := imported(t, r, job.Name)
	got := build(t, i.Scenario)
	names := []string{got.Name, got.Operators[0].Name, got.Operators[1].Name, got.Operators[2].Name}
	if want := []string{"fault", "订单-seed-7", "operator", strings.Repeat("x", 40)}; !slices.Equal(names, want) || len(got.Faults) > 0 || got.Seed == 7 {
		t.Errorf("names = %q in\n%s", names, i.Text)
	}
}
