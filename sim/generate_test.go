package sim

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/strategy"
)

type keys = map[string]string

func settings(version model.Version, values keys) model.Settings {
	var source options.Source
	for _, key := range slices.Sorted(maps.Keys(values)) {
		source.Entries = append(source.Entries, options.Entry{Key: key, Value: values[key]})
	}
	config, err := options.Resolve(version, source)
	if err != nil {
		panic(err)
	}
	return config.Settings
}

// generator makes valid scenarios. Each feature is switched on by chance, so that rare mixes get their turn, and
// times are often zero.
type generator struct {
	*rand.Rand
	// tame leaves out whatever can keep a job from catching up once the faults have stopped.
	tame bool
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) chance(p float64) bool { return g.Float64() < p }

// between is uniform on a logarithmic scale.
func (g generator) between(low, high float64) float64 { return low * math.Pow(high/low, g.Float64()) }

func (g generator) time(most time.Duration) time.Duration {
	if g.chance(0.1) {
		return 0
	}
	return model.Seconds(g.between(most.Seconds()/100, most.Seconds())).Round(time.Millisecond)
}

func (g generator) millis(least, most time.Duration) string {
	return fmt.Sprint(max(least, g.time(most)).Milliseconds())
}

const faultsEnd = 5 * time.Minute

func generate(seed uint64, tame bool) *model.Scenario {
	g := generator{rand.New(rand.NewPCG(seed, 0)), tame}
	s := &model.Scenario{
		Name: "generated", Duration: 12 * time.Minute, Seed: seed,
		Cluster: model.DefaultCluster(), Storage: model.DefaultStorage(), OnCall: model.DefaultOnCall(),
	}
	s.Flink = settings(pick(g, options.Versions()...), g.flink())
	g.operators(s)
	s.Cluster.Kind = pick(g, model.Kubernetes, model.Standalone)
	s.Cluster.TaskManagers = (s.Slots()-1)/s.Flink.SlotsPerTaskManager + 1 + g.IntN(2)
	s.Cluster.DeployTime, s.Cluster.ReplaceTime = g.time(5*time.Second), g.time(2*time.Minute)
	s.Storage.Bandwidth = model.Bandwidth(g.between(50, 500)) * model.Bandwidth(model.MB)
	if g.chance(0.2) {
		s.Storage.Latency = model.Distribution{P50: 20 * time.Millisecond, P99: 300 * time.Millisecond}
	}
	if tame {
		s.Duration = 6 * time.Hour
		// A restore replays minutes of changes, which behind a few broadcasts takes hours.
		writesFast := func(c *class) bool {
			return c.state != nil && c.state.raw.Times(c.usual.Over(time.Second)) > 100*model.MB
		}
		s.Flink.State.Changelog = s.Flink.State.Changelog && !slices.ContainsFunc(newPlan(s, statedParallelism(s)).classes, writesFast)
	} else {
		g.hazards(s)
	}
	for range g.IntN(6) {
		s.Faults = append(s.Faults, g.fault(s))
	}
	return s
}

func (g generator) flink() keys {
	k := keys{
		"taskmanager.numberOfTaskSlots":                        fmt.Sprint(pick(g, 1, 2, 4)),
		"execution.checkpointing.tolerable-failed-checkpoints": fmt.Sprint(pick(g, 0, 0, 2, 1000)),
		"state.backend.type":                                   pick(g, "hashmap", "rocksdb"),
		"state.backend.incremental":                            fmt.Sprint(g.chance(0.7)),
		"state.backend.local-recovery":                         fmt.Sprint(g.chance(0.3)),
		"state.backend.changelog.enabled":                      fmt.Sprint(g.chance(0.1)),
		"taskmanager.network.memory.buffer-debloat.enabled":    fmt.Sprint(g.chance(0.2)),
		"jobmanager.execution.failover-strategy":               pick(g, "region", "region", "full"),
		"jobmanager.scheduler":                                 pick(g, "default", "default", "default", "adaptive"),
		"high-availability.type":                               pick(g, "NONE", "kubernetes", "zookeeper"),
		"execution.checkpointing.externalized-checkpoint-retention": pick(g,
			"NO_EXTERNALIZED_CHECKPOINTS", "RETAIN_ON_CANCELLATION"),
	}
	if g.tame || g.chance(0.9) {
		k["execution.checkpointing.interval"] = g.millis(5*time.Second, 2*time.Minute)
	}
	if g.chance(0.3) {
		k["execution.checkpointing.min-pause"] = g.millis(0, time.Minute)
	}
	if !g.tame && g.chance(0.5) {
		k["execution.checkpointing.timeout"] = g.millis(time.Second, 2*time.Minute)
	}
	switch g.IntN(6) {
	case 0:
		k["execution.checkpointing.mode"] = "AT_LEAST_ONCE"
	case 1, 2:
		k["execution.checkpointing.unaligned.enabled"] = "true"
		k["execution.checkpointing.aligned-checkpoint-timeout"] = pick(g, "0", g.millis(0, 10*time.Second))
	}
	if k["execution.checkpointing.unaligned.enabled"] == "" && g.chance(0.3) {
		k["execution.checkpointing.max-concurrent-checkpoints"] = "3"
	}
	switch name := pick(g, "", "none", "fixed-delay", "fixed-delay", "failure-rate", "exponential-delay"); name {
	case "":
	case "fixed-delay":
		k["restart-strategy.fixed-delay.attempts"] = fmt.Sprint(pick(g, 1, 10, 2000))
		k["restart-strategy.fixed-delay.delay"] = g.millis(0, 30*time.Second)
		fallthrough
	default:
		k["restart-strategy.type"] = name
	}
	return k
}

func (g generator) operators(s *model.Scenario) {
	common, count := pick(g, 1, 2, 3, 4, 7, 12), 1+g.IntN(5)
	shuffles := pick(g, []model.Partitioning{model.Forward, model.Rescale},
		[]model.Partitioning{model.Forward, model.Rescale, model.Rebalance, model.Hash, model.Hash, model.Broadcast})
	consumed := make([]bool, count)
	for i := range count {
		op := model.Operator{
			Name: fmt.Sprint("op", i), Parallelism: pick(g, common, common, 1+g.IntN(9)), Capacity: 1,
			RecordSize: model.Bytes(g.between(50, 5000)), Selectivity: pick(g, 1, 1, g.between(0.2, 3)),
		}
		if i == 0 || g.chance(0.15) {
			source := model.DefaultSource()
			source.Rate = model.Rate(g.between(100, 100_000))
			op.Source = &source
		} else {
			for _, from := range g.Perm(i)[:min(i, pick(g, 1, 1, 2))] {
				by := pick(g, shuffles...)
				if by == model.Forward && s.Operators[from].Parallelism != op.Parallelism {
					by = model.Rescale
				}
				op.Inputs, consumed[from] = append(op.Inputs, model.Input{From: from, Partitioning: by}), true
			}
		}
		if g.chance(0.2) {
			op.HotShare = g.between(0.1, 0.9)
		}
		if g.chance(0.4) {
			state := model.DefaultState()
			state.Size = model.Bytes(g.between(1, 200)) * model.MB
			op.State = &state
		}
		s.Operators = append(s.Operators, op)
	}
	for i := range s.Operators {
		if !consumed[i] {
			sink := model.DefaultSink()
			sink.Guarantee = pick(g, model.AtLeastOnce, model.ExactlyOnce, model.NoGuarantee)
			s.Operators[i].Sink = &sink
		}
	}
	least := 0.8
	if g.tame {
		least = 1.5
	}
	for _, c := range newPlan(s, statedParallelism(s)).classes {
		c.operator.Capacity = max(c.operator.Capacity, c.usual*model.Rate(g.between(least, 6)))
	}
}

// hazards switches on what can lose data or go on hurting for good.
func (g generator) hazards(s *model.Scenario) {
	sometimes := func(change func()) {
		if g.chance(0.15) {
			change()
		}
	}
	sometimes(func() { s.Cluster.ReplaceTime = model.Never })
	sometimes(func() { s.Cluster.CancelTime, s.Cluster.RPCTime, s.Cluster.SlotTime = 0, 0, 0 })
	sometimes(func() { s.Storage.Latency = model.Fixed(0) })
	sometimes(func() { s.Storage.RequestLimit = model.Rate(g.between(1, 100)) })
	sometimes(func() { s.Flink.TaskHeap = model.Bytes(g.between(100, 2000)) * model.MB })
	sometimes(func() { s.Flink.State.Managed, s.Cluster.NativeMemory = false, 300*model.MB })
	if g.chance(0.5) {
		s.OnCall = model.OnCall{
			Delay: model.Fixed(max(time.Second, g.time(3*time.Minute))),
			From:  pick(g, model.FromNewest, model.FromCheckpoint, model.FromSavepoint, model.FromNothing),
		}
	}
	for _, op := range s.Operators {
		if source := op.Source; source != nil {
			source.OffsetReset = pick(g, model.ResetEarliest, model.ResetLatest, model.ResetNone)
			sometimes(func() { source.Retention = max(time.Second, g.time(10*time.Minute)) })
			sometimes(func() { source.Replayable = false })
			sometimes(func() { source.GroupManaged = true })
			sometimes(func() { source.DailyCurve = []float64{g.Float64(), 0, 2} })
			sometimes(func() { source.Backlog, source.BacklogBlocksCheckpoints = g.time(5*time.Minute), g.chance(0.5) })
		}
		if state := op.State; state != nil {
			sometimes(func() { state.NewKeys, state.TTL = g.Float64(), pick(g, model.Never, time.Minute) })
			sometimes(func() { state.Count, state.Compression = 3, 0.5 })
		}
		if sink := op.Sink; sink != nil {
			sometimes(func() { sink.TransactionTimeout = max(time.Second, g.time(5*time.Minute)) })
		}
	}
}

func (g generator) fault(s *model.Scenario) model.Fault {
	info := pick(g, model.FaultKinds()...)
	if g.chance(0.5) {
		info = pick(g, model.FaultKinds()[:8]...)
	}
	op := g.IntN(len(s.Operators))
	lasting := []model.FaultKind{model.CorruptCheckpoint, model.RescaleJob}
	if g.tame && slices.Contains(lasting, info.Kind) || info.Kind == model.LockWait && s.Operators[op].Sink == nil {
		return g.fault(s)
	}
	f := info.Defaults
	f.Kind, f.At, f.Burst = info.Kind, g.time(faultsEnd/2), pick(g, 1, 1, 1, 3)
	f.Duration, f.Factor, f.Wait = model.Fixed(g.time(faultsEnd/3)), pick(g, 0, 0.1, 0.5, 3), g.time(2*time.Minute)
	f.FailAfter, f.Parallelism, f.Spread = pick(g, 0, g.time(time.Minute)), 1+g.IntN(8), pick(g, 0, time.Minute)
	if slices.Contains(info.Required, "operator") {
		f.Operator = op
	}
	if slices.Contains(info.Optional, "subtask") && g.chance(0.5) {
		f.Subtask = g.IntN(s.Operators[op].Parallelism)
	}
	if f.Format != "" {
		f.Format = pick(g, model.Canonical, model.Native)
	}
	if info.Kind == model.LockWait {
		s.Operators[op].Sink.JDBC = &model.JDBC{BatchSize: 1e6, BatchTime: time.Microsecond, MaxRetries: 1, LockTimeout: 20 * time.Second}
	}
	if g.chance(0.2) {
		f.After = pick(g, model.CheckpointTriggered, model.CheckpointCompleted, model.RestoreStarted, model.TasksRunning)
	}
	if !g.tame {
		f.Cause = pick(g, strategy.Transient, strategy.Transient, strategy.Permanent, strategy.NonRecoverable)
		f.MTBF = pick(g, 0, 0, 2*time.Minute)
	}
	return f
}
