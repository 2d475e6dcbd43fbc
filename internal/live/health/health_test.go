package health_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/internal/live/health"
	"github.com/flinksim/flinksim/internal/live/mock"
	"github.com/flinksim/flinksim/internal/live/reading"
)

// summary is the level, then each check that failed, then the bottleneck.
func summary(j health.Judgement) string {
	words := []string{string(j.Level)}
	for _, f := range j.Findings {
		if f.Outcome == health.Fail {
			words = append(words, f.Check)
		}
	}
	if j.Bottleneck != nil {
		words = append(words, "at "+j.Bottleneck.Vertex)
	}
	return strings.Join(words, ", ")
}

func TestRealJobs(t *testing.T) {
	probe := func(want string) map[string]string { return map[string]string{"probe": want} }
	session := map[string]string{
		"orders <eu>": "healthy, skew", "broken": "down, running", "no checkpoint yet": "efficient", "no checkpoints": "efficient",
		"insert-into_default_catalog.default_database.totals": "efficient",
	}
	for cluster, jobs := range map[string]map[string]string{
		"healthy-1.18": probe("efficient"), "healthy-1.20": probe("efficient"), "healthy-2.2": probe("efficient"),
		"young-2.2": probe("efficient"), "restarted-1.18": probe("efficient"),
		"restarting-2.2": probe("down, running, restarts"),
		"pressed-1.20":   probe("alive, lag, back pressure, at score"),
		"session-1.18":   session, "session-1.20": session, "session-2.2": session,
	} {
		t.Run(cluster, func(t *testing.T) {
			t.Parallel()
			r := mock.New(cluster).Read(t)
			for name, want := range jobs {
				if j := health.Judge(mock.Job(t, r, name)); summary(j) != want {
					t.Errorf("%s is %q, want %q: %+v", name, summary(j), want, j.Findings)
				}
			}
		})
	}
}

// The vertices of the probe.
const source, score, store = 0, 1, 2

// set gives a metric of both subtasks a value in each sample.
func set(job *reading.Job, vertex int, metric reading.Metric, first, last float64) {
	for i, value := range []float64{first, last} {
		job.Samples[i].Vertices[job.Vertices[vertex].ID][metric] = reading.Spread{Min: value, Max: value, Sum: 2 * value}
	}
}

func load(job *reading.Job, vertex int, busy, backPressured float64) {
	set(job, vertex, reading.BusyRate, busy, busy)
	set(job, vertex, reading.BackPressuredRate, backPressured, backPressured)
}

// fail adds failures so many seconds ago, each with a restart.
func fail(job *reading.Job, ago ...reading.Instant) {
	for _, seconds := range ago {
		job.Failures = append(job.Failures, reading.Failure{At: job.Now - 1000*seconds})
		job.RunningSince = job.Now - 1000*seconds + 1000
	}
}

func watermark(job *reading.Job, firstAge, lastAge float64) {
	set(job, score, reading.InputWatermark, float64(job.Now)-1000*firstAge, float64(job.Now)-1000*lastAge)
}

func TestEachCheckOnBothSidesOfItsLimit(t *testing.T) {
	t.Parallel()
	saved, err := mock.New("healthy-2.2").Read(t).Encode()
	if err != nil {
		t.Fatal(err)
	}
	type job = *reading.Job
	failed := func(j job, checkpoints ...reading.Checkpoint) {
		j.Checkpoints = slices.Concat(j.Checkpoints, checkpoints)
	}
	collector := func(j job, first, last reading.Collector) {
		j.Samples[0].Collectors, j.Samples[1].Collectors = map[string]reading.Collector{"G1": first}, map[string]reading.Collector{"G1": last}
	}
	for name, c := range map[string]struct {
		change func(job)
		want   string
	}{
		"waiting for slots":       {func(j job) { j.Vertices[score].Running-- }, "down, running"},
		"a slow restart loop":     {func(j job) { fail(j, 800, 450, 100) }, "down, restarts"},
		"two failures":            {func(j job) { fail(j, 450, 100) }, "efficient"},
		"a bad spell that's over": {func(j job) { fail(j, 110, 105, 100) }, "efficient"},
		"one loss, many regions":  {func(j job) { fail(j, 2, 2, 2, 2) }, "efficient"},
		"old failures":            {func(j job) { fail(j, 3000, 2000, 100) }, "efficient"},

		"one failed checkpoint":  {func(j job) { failed(j, reading.Checkpoint{}) }, "efficient"},
		"two failed checkpoints": {func(j job) { failed(j, reading.Checkpoint{}, reading.Checkpoint{}) }, "alive, checkpoints"},
		"an expired checkpoint":  {func(j job) { failed(j, reading.Checkpoint{Expired: true}) }, "alive, checkpoints"},
		"an overdue checkpoint":  {func(j job) { j.Now += 31_000 }, "alive, checkpoints"},
		"a late checkpoint":      {func(j job) { j.Now += 15_000 }, "efficient"},
		"never a checkpoint":     {func(j job) { j.Checkpoints = nil }, "alive, checkpoints"},

		"a little lag that grows":   {func(j job) { set(j, source, reading.Pending, 100, 3000) }, "efficient"},
		"a source that is too slow": {func(j job) { set(j, source, reading.Pending, 5000, 6000) }, "alive, lag, at Source: orders"},
		"catching up":               {func(j job) { set(j, source, reading.Pending, 9000, 6000) }, "efficient, at Source: orders"},
		"a source that is stuck": {func(j job) {
			set(j, source, reading.Pending, 50, 50)
			set(j, source, reading.SourceRecords, 7, 7)
		}, "alive, lag, at Source: orders"},
		"an idle source": {func(j job) {
			set(j, source, reading.Pending, 0, 0)
			set(j, source, reading.SourceRecords, 7, 7)
		}, "efficient"},
		"a blocked Kafka source, whose lag stands still": {func(j job) {
			set(j, source, reading.Pending, 0, 0)
			set(j, source, reading.SourceRecords, 7, 7)
			set(j, source, reading.BackPressuredTime, 0, 10_000)
		}, "alive, lag"},

		"an old watermark that moves":     {func(j job) { watermark(j, 900, 800) }, "efficient"},
		"a watermark between steps":       {func(j job) { watermark(j, 50, 50) }, "efficient"},
		"a watermark that is stuck":       {func(j job) { watermark(j, 70, 70) }, "alive, watermarks"},
		"the end of the input":            {func(j job) { set(j, score, reading.InputWatermark, math.MaxInt64, math.MaxInt64) }, "efficient"},
		"a partition idle from the start": {func(j job) { set(j, source, reading.OutputWatermark, 1e12, 2e12) }, "alive, watermarks"},

		"slight back pressure": {func(j job) { load(j, source, 200, 100) }, "efficient"},
		"a slow middle":        {func(j job) { load(j, source, 200, 700); load(j, score, 990, 0) }, "healthy, back pressure, at score"},
		"a slow sink": {func(j job) {
			load(j, source, 200, 700)
			load(j, score, 550, 450)
			load(j, store, 1000, 0)
		}, "healthy, back pressure, at store"},

		"a hot subtask": {func(j job) {
			j.Samples[1].Vertices[j.Vertices[score].ID][reading.RecordsInRate] = reading.Spread{Max: 70, Sum: 100}
		}, "healthy, skew"},
		"a warm subtask": {func(j job) {
			j.Samples[1].Vertices[j.Vertices[score].ID][reading.RecordsInRate] = reading.Spread{Max: 65, Sum: 100}
		}, "efficient"},
		"too few records to tell": {func(j job) {
			j.Samples[1].Vertices[j.Vertices[score].ID][reading.RecordsInRate] = reading.Spread{Max: 1, Sum: 1}
		}, "efficient"},

		"heavy collection": {func(j job) {
			collector(j, reading.Collector{}, reading.Collector{PerSecond: &reading.Spread{Max: 150}})
		}, "healthy, garbage collection"},
		"heavy collection, no meter": {func(j job) {
			collector(j, reading.Collector{Total: reading.Spread{Max: 9000}}, reading.Collector{Total: reading.Spread{Max: 11_000}})
		}, "healthy, garbage collection"},
		"light collection, no meter": {func(j job) {
			collector(j, reading.Collector{Total: reading.Spread{Max: 9000}}, reading.Collector{Total: reading.Spread{Max: 9500}})
		}, "efficient"},
	} {
		r, err := reading.Decode(saved)
		if err != nil {
			t.Fatal(err)
		}
		c.change(&r.Jobs[0])
		if j := health.Judge(&r.Jobs[0]); summary(j) != c.want {
			t.Errorf("%s: %q, want %q: %+v", name, summary(j), c.want, j.Findings)
		}
	}
}

func TestWhatWasRefusedIsUnknownRatherThanEmpty(t *testing.T) {
	t.Parallel()
	m := mock.New(mock.Default)
	for path := range m.Replies {
		if strings.HasSuffix(path, "/checkpoints") || strings.HasSuffix(path, "/exceptions") {
			delete(m.Replies, path)
		}
	}
	verdict := health.JudgeAll(m.Read(t), health.Efficient)
	if says := verdict.Document().Verdict; !verdict.Good() || !strings.Contains(says, "Not judged: restarts, checkpoints and") {
		t.Errorf("%s: %+v", says, verdict)
	}
}

func TestVerdictIsThatOfTheWorstJobAndOwnsUpToUnknowns(t *testing.T) {
	well := reading.Job{Name: "well", State: reading.Running, Vertices: []reading.Vertex{{Parallelism: 1, Running: 1}}}
	dead := reading.Job{Name: "dead", State: reading.Failed}
	for _, c := range []struct {
		jobs []reading.Job
		good bool
		says string
	}{
		{nil, false, "The cluster has no job."},
		{[]reading.Job{well}, true, "Not judged: checkpoints, lag, watermarks, back pressure, skew and garbage collection."},
		{[]reading.Job{well, dead, well}, false, "2 of 3 jobs are alive."},
	} {
		verdict := health.JudgeAll(&reading.Reading{Jobs: c.jobs}, health.Alive)
		if says := verdict.Document().Verdict; verdict.Good() != c.good || !strings.Contains(says, c.says) {
			t.Errorf("good = %t with %q, want %t with %q", verdict.Good(), says, c.good, c.says)
		}
	}
}
