package tune

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
	"github.com/flinksim/flinksim/sim/study/internal/testjob"
	"github.com/flinksim/flinksim/sim/study/sweep"
)

func expect(lines ...string) string {
	text := "[expect]\n"
	for _, line := range lines {
		key, bound, _ := strings.Cut(line, " ")
		text += `"` + key + `" = "` + bound + "\"\n"
	}
	return text
}

func search(t testing.TB, o Options, bases ...study.Base) *Result {
	t.Helper()
	var jobs []Scenario
	for _, base := range bases {
		jobs = append(jobs, Scenario{Base: base})
	}
	result, err := Search(t.Context(), study.Runner{}, jobs, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func axesOf(t *testing.T, base study.Base, texts ...string) (axes []sweep.Axis) {
	t.Helper()
	for _, text := range texts {
		axis, err := sweep.ParseAxis(base, text)
		if err != nil {
			t.Fatal(err)
		}
		axes = append(axes, axis)
	}
	return axes
}

// cheapestOnGrid is the naive twin of the search: it tests every point in full.
func cheapestOnGrid(t *testing.T, base study.Base, axes []sweep.Axis) (cheapest float64, runs int) {
	t.Helper()
	grid, err := sweep.Run(t.Context(), study.Runner{}, base, axes, nil)
	if err != nil {
		t.Fatal(err)
	}
	cheapest = math.Inf(1)
	m := meter{base.Scenario, slices.ContainsFunc(axes, func(a sweep.Axis) bool { return study.Resizes(a.Path) })}
	for _, point := range grid.Points {
		if point.Digest == nil || !point.Holds || slices.ContainsFunc(point.Expect, func(o study.Outcome) bool { return o.Close }) {
			continue
		}
		var overrides []scenarios.Override
		for i, axis := range axes {
			overrides = append(overrides, scenarios.Override{Path: axis.Path, Value: point.Values[i]})
		}
		varied, _ := base.With(overrides...)
		cost, err := m.measure(t.Context(), study.Runner{}, varied.Scenario)
		if err != nil {
			t.Fatal(err)
		}
		cheapest = min(cheapest, cost.Total)
	}
	return cheapest, len(grid.Points) * grid.Runs
}

func TestWithinFivePercentOfTheGridWithATenthOfItsRuns(t *testing.T) {
	const (
		interval    = "flink.execution.checkpointing.interval=20s..300s:20s"
		incremental = "flink.execution.checkpointing.incremental=false,true"
		delay       = "flink.restart-strategy.fixed-delay.delay=1s,10s,30s,1min"
		pause       = "[[fault]]\nkind = \"gc-pause\"\nat = \"10min\"\nduration = \"70s\"\n"
	)
	for name, c := range map[string]struct {
		more string
		axes []string
	}{
		"outage": {testjob.Outage + expect("gave_up.max == 0", "recovery_time.p95 <= 9min"),
			[]string{interval, incremental, delay, "flink.restart-strategy.fixed-delay.attempts=3,10"}},
		"crash": {testjob.Crash + expect("recovery_time.p95 <= 170s"),
			[]string{interval, incremental, delay, "flink.execution.state-recovery.from-local=false,true"}},
		"pause": {pause + expect("recovery_time.max <= 5min", "rollback_window.max <= 200s", "gave_up.max == 0"),
			[]string{interval, incremental, delay, "flink.heartbeat.timeout=20s,50s,2min"}},
		"size": {testjob.Crash + expect("recovery_time.p95 <= 1min"),
			[]string{interval, incremental, "parallelism=2..12:2", "flink.restart-strategy.fixed-delay.delay=1s,10s"}},
	} {
		base := testjob.New(t, c.more, "runs=41", "duration=25min")
		axes := axesOf(t, base, c.axes...)
		cheapest, runs := cheapestOnGrid(t, base, axes)
		result := search(t, Options{Vary: axes}, base)
		t.Logf("%s: %.3f times the grid's best cost, with %d of its %d runs", name, result.CostAfter.Total/cheapest, result.Runs, runs)
		if !result.Met || math.IsInf(cheapest, 1) || result.CostAfter.Total > 1.05*cheapest || result.Runs > runs/10 {
			t.Errorf("%s: missed the goal, with\n%s", name, result.Config)
		}
	}
}

func TestParallelismChangesOnlyIfAllowedAndByWholeTaskManagers(t *testing.T) {
	// Four subtasks take 20,000 records a second, so it needs seven, and a TaskManager has two slots.
	base := testjob.New(t, expect("time_behind.max <= 1min"), "runs=5", "operator.read.source.rate=31000")
	if result := search(t, Options{}, base); result.Met {
		t.Errorf("the goal is met with\n%s", result.Config)
	}
	result := search(t, Options{Parallelism: true}, base)
	doubled := func(c Change) bool { return slices.Contains(c.Settings, Setting{study.Parallelism, "4", "8"}) }
	if !result.Met || !slices.ContainsFunc(result.Changes, doubled) {
		t.Errorf("met is %v, with %+v", result.Met, result.Changes)
	}
}

func TestTheResultPassesAndFlinkAcceptsIt(t *testing.T) {
	for _, version := range options.Versions() {
		base := testjob.New(t, testjob.Outage+expect("gave_up.max == 0", "recovery_time.p95 <= 10min"), "runs=21", "flink_version="+version.String())
		result := search(t, Options{}, base)
		file, err := scenarios.Parse("tuned.toml", result.Tuned.File.TOML(result.Comments()))
		if err != nil {
			t.Fatal(err)
		}
		tuned, err := study.NewBase(file)
		if err != nil {
			t.Fatal(err)
		}
		if _, outcomes, err := (study.Runner{}).Test(t.Context(), tuned.Built); err != nil || !result.Met || !outcomes.Hold() {
			t.Errorf("Flink %s: met %v, and read back it gives %v, %v", version, result.Met, outcomes, err)
		}
		source := options.Source{Name: "config.yaml", Entries: []options.Entry{{Key: keyRestartType, Value: "fixed-delay"}, {Key: "state.backend.type", Value: "rocksdb"}}}
		for line := range strings.Lines(result.Config) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			source.Entries = append(source.Entries, options.Entry{Key: key, Value: value})
		}
		config, err := options.Resolve(version, source)
		if err != nil || slices.ContainsFunc(config.Findings, func(f options.Finding) bool { return f.Problem != options.Overridden }) {
			t.Errorf("Flink %s does not take\n%s%v %v", version, result.Config, err, config.Findings)
		}
	}
}

// A fault in a run's last minutes cuts its recovery short, so settings at the edge pass with some seeds only.
func TestTheResultHoldsWithOtherSeedsUnderRandomFaults(t *testing.T) {
	const faults, seeds = "[[fault]]\nkind = \"exception\"\noperator = \"score\"\nmtbf = \"40min\"\n", 20
	base := testjob.New(t, faults+expect("recovery_time.p95 <= 4min"), "duration=1h", "flink.restart-strategy.type=exponential-delay")
	result := search(t, Options{Keep: []string{"restart-strategy", "heartbeat"}}, base)
	held := 0
	for seed := range uint64(seeds) {
		result.Tuned.Scenario.Seed = 100 + seed
		if _, outcomes, err := (study.Runner{}).Test(t.Context(), result.Tuned.Built); err == nil && outcomes.Hold() {
			held++
		}
	}
	if !result.Met || result.FreshSeeds < 8 || held < seeds*9/10 {
		t.Errorf("met %v after %d fresh seeds, and holds with %d of %d others:\n%s", result.Met, result.FreshSeeds, held, seeds, result.Config)
	}
}

func TestACheapIntervalIsShortenedNoMoreThanItMustBe(t *testing.T) {
	base := testjob.New(t, expect("checkpoints_completed.min >= 32"), "runs=5", "duration=10min",
		"operator.score.state.size=1KB", "flink.state.backend.type=hashmap", "flink."+keyInterval+"=5min")
	if result := search(t, Options{}, base); result.Config != keyInterval+": 18 s\n" || strings.Contains(result.Changes[0].Price, "Adds") {
		t.Errorf("%+v", result.Changes)
	}
}

func TestTheTradeOffMarksMissesInAnyScenario(t *testing.T) {
	result := search(t, Options{Keep: []string{keyIncremental}},
		testjob.New(t, testjob.Crash+expect("recovery_time.max <= 20min"), "runs=5"),
		testjob.New(t, testjob.Crash+expect("rollback_window.max <= 1min"), "runs=5"))
	if last := result.TradeOff[len(result.TradeOff)-1]; last.Interval < 240 || slices.ContainsFunc(result.TradeOff, func(p TradePoint) bool { return p.Interval > 120 && !p.Misses }) {
		t.Errorf("%+v", result.TradeOff)
	}
}

func TestNoGuaranteeIsTradedAway(t *testing.T) {
	// Giving up is the only way to so few restarts that these axes leave.
	base := testjob.New(t, testjob.Outage+expect("restarts.max <= 3"), "runs=5", "flink.restart-strategy.fixed-delay.attempts=100")
	if result := search(t, Options{Vary: axesOf(t, base, "flink.restart-strategy.fixed-delay.attempts=0,3")}, base); result.Met {
		t.Errorf("it gave up to win:\n%s", result.Config)
	}
	base = testjob.New(t, expect("checkpoint_stall.max <= 1h"), "runs=5")
	if result := search(t, Options{Vary: axesOf(t, base, "flink.execution.checkpointing.mode=AT_LEAST_ONCE")}, base); len(result.Changes) > 0 {
		t.Errorf("it changed the mode:\n%s", result.Config)
	}
}

func TestANonStockStrategyIsReplacedEvenIfItWorks(t *testing.T) {
	base := testjob.New(t, testjob.Crash+expect("gave_up.max == 0"), "runs=5", "flink.restart-strategy.type=jittered-delay")
	if result := search(t, Options{}, base); !result.Met || !result.Tuned.Scenario.Flink.Restart.Stock {
		t.Errorf("met %v with\n%s", result.Met, result.Config)
	}
}

func TestOnlyWhatIsNeededChanges(t *testing.T) {
	base := testjob.New(t, testjob.Outage+expect("gave_up.max == 0"), "runs=5")
	result := search(t, Options{Keep: []string{"state.backend.incremental"}}, base)
	if !result.Met || strings.Count(result.Config, "\n") != 1 || !strings.HasPrefix(result.Config, "restart-strategy.") || !result.IntervalUnlimited {
		t.Errorf("met %v with\n%s", result.Met, result.Config)
	}
	if reason := result.Changes[0].Reason; !strings.Contains(reason, "gave_up.max == 0") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestTheGoalThatBindsIsNamed(t *testing.T) {
	result := search(t, Options{}, testjob.New(t, testjob.Outage+expect("gave_up.max == 0", "downtime.max <= 1min"), "runs=5", "duration=25min"))
	if missed := result.Scenarios[0].After.Missed(); result.Met || len(missed) != 1 || missed[0].Expectation.Key != "downtime.max" {
		t.Errorf("met %v, missing %v", result.Met, missed)
	}
}

func TestSeveralScenariosBindTogetherAtAnyWorkerCount(t *testing.T) {
	jobs := []Scenario{
		{Base: testjob.New(t, testjob.Crash+expect("rollback_window.max <= 2min"), "runs=9", "duration=25min")},
		{Base: testjob.New(t, testjob.Outage+expect("gave_up.max == 0"), "runs=9", "duration=25min")},
	}
	var results []*Result
	for _, workers := range []int{1, 3} {
		result, err := Search(t.Context(), study.Runner{Workers: workers}, jobs, Options{})
		if err != nil || !result.Met || !result.Scenarios[1].After.Hold() || result.Scenarios[1].Before.Hold() {
			t.Fatalf("got %+v, %v", result, err)
		}
		results = append(results, result)
	}
	if a, b := results[0], results[1]; !reflect.DeepEqual(a.Changes, b.Changes) || a.Runs != b.Runs {
		t.Errorf("one worker gives\n%safter %d runs, and three\n%safter %d", a.Config, a.Runs, b.Config, b.Runs)
	}
}

func BenchmarkBuiltins(b *testing.B) {
	for _, name := range []string{"kafka-rebalance", "nightly-maintenance", "gc-storm"} {
		b.Run(name, func(b *testing.B) {
			file, err := scenarios.Builtin(name)
			if err != nil {
				b.Fatal(err)
			}
			base, err := study.NewBase(file)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				b.ReportMetric(float64(search(b, Options{}, base).Runs), "runs")
			}
		})
	}
}

func TestTheIntervalGrowsOnlyWhereAGoalNoticesAndItSavesSomething(t *testing.T) {
	for name, c := range map[string]struct {
		more, state string
		grows       bool
	}{
		"a loose goal":      {testjob.Crash + expect("rollback_window.max <= 1h"), "2GB", true},
		"no failure":        {expect("recovery_time.max <= 5min", "peak_delay.max <= 1min"), "2GB", false},
		"a negligible cost": {testjob.Crash + expect("rollback_window.max <= 1h"), "1KB", false},
	} {
		result := search(t, Options{}, testjob.New(t, c.more, "runs=5", "operator.score.state.size="+c.state))
		if !result.Met || strings.Contains(result.Config, keyInterval) != c.grows {
			t.Errorf("%s: met %v with\n%s", name, result.Met, result.Config)
		}
	}
}
