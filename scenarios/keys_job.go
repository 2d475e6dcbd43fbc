package scenarios

import (
	"math"
	"time"

	"github.com/flinksim/flinksim/model"
)

// currentFormat is the newest value of the format key that this program reads.
const currentFormat = 1

// notGiven is below the range of the keys that use it.
const notGiven = -1

// draft is a scenario while it is being built: the variables behind the top-level keys.
type draft struct {
	model.Scenario
	format, runs, spares                      int
	firstCheckpoint                           time.Duration
	version, extends, flinkConfig, alertRules string
	// sized is true when the number of TaskManagers was worked out rather than given.
	sized bool
}

func newDraft() *draft {
	return &draft{
		Duration: day, Seed: 1, Cluster: model.DefaultCluster(), Storage: model.DefaultStorage(), OnCall: model.DefaultOnCall(),
		format: currentFormat, firstCheckpoint: notGiven,
	}
}

func (d *draft) keys() []key {
	return []key{
		{name: "format", field: count(&d.format, 1, currentFormat), meaning: "The version of this file format"},
		{name: "name", field: freeText{&d.Name}, derived: "the file's name", meaning: "What the output calls the scenario"},
		{name: "description", field: freeText{&d.Description}, meaning: "A sentence for the output"},
		{name: "extends", field: freeText{&d.extends}, meaning: "A scenario to start from: a path relative to this file, or a built-in name"},
		{name: "duration", field: period(&d.Duration).within(time.Millisecond, maxRunDuration), matters: always,
			meaning: "The length of a run, which starts at 00:00"},
		{name: "seed", field: seed{&d.Seed}, meaning: "Decides every random draw"},
		{name: "runs", field: count(&d.runs, 1, math.MaxInt32).or("", 0), derived: "the command's own", meaning: "How many runs to simulate"},
		{name: "flink_version", field: freeText{&d.version}, derived: "that of flink_config, or 1.20", matters: always,
			meaning: "The Flink whose defaults and behaviour apply: 1.18, 1.20 or 2.2"},
		{name: "flink_config", field: freeText{&d.flinkConfig}, meaning: "The job's config.yaml or flink-conf.yaml, relative to this file"},
		{name: "alert_rules", field: freeText{&d.alertRules}, meaning: "A Prometheus rule file, relative to this file"},
		{name: "alert_labels", meaning: "The labels that your Prometheus adds to Flink's metrics, as in `{ namespace = \"prod\" }`"},
		{name: "first_checkpoint", field: duration(&d.firstCheckpoint).or("random", notGiven),
			meaning: "When the first checkpoint is triggered; a random point of the interval if not fixed"},
		{name: "flink", meaning: "Flink's own keys, old or new, quoted or dotted. They override flink_config"},
		{name: "cluster", keys: d.clusterKeys(), matters: always, meaning: "The machines and their speeds"},
		{name: "storage", keys: storageKeys(&d.Storage), matters: always, meaning: "Where checkpoints and savepoints go"},
		{name: "on_call", keys: onCallKeys(&d.OnCall), matters: anyFault, meaning: "What people do about a job that has ended FAILED"},
		{name: "operator", meaning: "One vertex of the job graph, that is, one operator chain"},
		{name: "fault", meaning: "Something that happens to the job"},
		{name: "variant", meaning: "A named set of overrides"},
		{name: "expect", meaning: `Goals, as "METRIC.STATISTIC" = "OPERATOR VALUE"`},
	}
}

func (d *draft) clusterKeys() []key {
	c := &d.Cluster
	losesProcess := hasFault(model.TaskManagerLoss, model.HostLoss, model.GCPause, model.StuckTask, model.JobManagerLoss)
	copiesEntries := func(s *model.Scenario) bool {
		return rocksDB(s) && (!s.Flink.State.Incremental || s.Flink.State.Changelog || s.Flink.Scheduler.Adaptive ||
			hasFault(model.Savepoint, model.Upgrade, model.RescaleJob)(s))
	}
	return []key{
		{name: "kind", field: oneOf(&c.Kind, model.Kubernetes, model.Standalone), matters: losesProcess,
			meaning: "Whether a job that is short of slots waits for them; kubernetes also serves for YARN"},
		{name: "task_managers", field: count(&c.TaskManagers, 1, maxTaskManagers), derived: "the job's need plus spares",
			meaning: "How many TaskManagers there are; any beyond the job's need are spares"},
		{name: "spares", field: count(&d.spares, 0, maxTaskManagers),
			matters: func(s *model.Scenario) bool { return losesProcess(s) && d.sized },
			meaning: "Idle TaskManagers beyond the job's need"},
		{name: "deploy_time", field: duration(&c.DeployTime), matters: anyFault,
			meaning: "From having slots to tasks running, without the state download"},
		{name: "replace_time", field: duration(&c.ReplaceTime).or(never, model.Never), matters: losesProcess,
			meaning: "From a process's death to its replacement's registration"},
		{name: "cancel_time", field: duration(&c.CancelTime), matters: anyFault,
			meaning: "From a failure until the other tasks have stopped"},
		{name: "rpc_time", field: duration(&c.RPCTime), meaning: "One exchange between the JobManager and a TaskManager"},
		{name: "slot_time", field: duration(&c.SlotTime), meaning: "From asking for a free slot to having it"},
		{name: "rejoin_time", field: duration(&c.RejoinTime),
			meaning: "From the waking of a TaskManager that was declared lost to its new registration"},
		{name: "persistent_disks", field: flag{&c.PersistentDisks},
			matters: func(s *model.Scenario) bool { return losesProcess(s) && s.Flink.State.LocalRecovery },
			meaning: "Whether a replacement finds its predecessor's local state"},
		{name: "standby_job_manager", field: flag{&c.StandbyJobManager}, matters: hasFault(model.JobManagerLoss),
			meaning: "Whether a new leader is at hand, without waiting for a replacement process"},
		{name: "native_memory", field: size(&c.NativeMemory, 1).or(unlimited, 0),
			matters: func(s *model.Scenario) bool { return rocksDB(s) && !s.Flink.State.Managed },
			meaning: "What a TaskManager can spare for RocksDB outside managed memory before it is killed"},
		{name: "flush_speed", field: speed(&c.FlushSpeed), matters: rocksDB,
			meaning: "How fast a subtask writes a RocksDB memtable to its local disk"},
		{name: "compaction_speed", field: speed(&c.CompactionSpeed), matters: rocksDB,
			meaning: "How fast a TaskManager rewrites RocksDB files"},
		{name: "serialize_speed", field: speed(&c.SerializeSpeed),
			matters: func(s *model.Scenario) bool { return stateful(s) && !s.Flink.State.RocksDB },
			meaning: "How fast a subtask turns heap state into bytes, or back"},
		{name: "insert_speed", field: speed(&c.InsertSpeed), matters: copiesEntries,
			meaning: "How fast a subtask moves RocksDB state entry by entry"},
	}
}

const unlimited = "unlimited"

func storageKeys(s *model.Storage) []key {
	throttled := func(*model.Scenario) bool { return s.RequestLimit > 0 }
	return []key{
		{name: "bandwidth", field: speed(&s.Bandwidth), matters: checkpoints,
			meaning: "The speed of each TaskManager to and from storage, shared among its transfers"},
		{name: "total_bandwidth", field: speed(&s.TotalBandwidth).or(unlimited, 0),
			meaning: "The speed of all TaskManagers together, each way"},
		{name: "latency", field: distribution{to: &s.Latency}, matters: checkpoints, meaning: "The wait for each file in storage"},
		{name: "request_limit", field: number(&s.RequestLimit, least, maxRate).or(unlimited, 0),
			meaning: "The files a second that one key prefix accepts"},
		{name: "prefixes", field: count(&s.Prefixes, 1, math.MaxInt32), matters: throttled,
			meaning: "How many key prefixes the files are spread over"},
		{name: "retry_time", field: duration(&s.RetryTime), matters: throttled,
			meaning: "How long a client retries a throttled request before the upload fails"},
	}
}

func onCallKeys(o *model.OnCall) []key {
	return []key{
		{name: "delay", field: distribution{to: &o.Delay, endless: true}, matters: always,
			meaning: "From the job's end as FAILED until somebody submits it again"},
		{name: "restore_from", field: oneOf(&o.From, model.FromNewest, model.FromCheckpoint, model.FromSavepoint, model.FromNothing),
			matters: func(*model.Scenario) bool { return o.Delay != model.Fixed(model.Never) },
			meaning: "What the resubmitted job starts from"},
	}
}
