package scenarios

import (
	"github.com/flinksim/flinksim/model"
)

// operatorDraft holds the variables behind the keys of one [[operator]].
type operatorDraft struct {
	model.Operator
	edges  []edge
	source model.Source
	state  model.State
	sink   model.Sink
	jdbc   model.JDBC

	written  *node
	declared []key
	consumed bool
}

func newOperatorDraft() *operatorDraft {
	o := &operatorDraft{
		RecordSize: 100, Selectivity: 1,
		source: model.DefaultSource(), state: model.DefaultState(), sink: model.DefaultSink(), jdbc: model.DefaultJDBC(),
	}
	o.declared = o.keys()
	return o
}

func (o *operatorDraft) keys() []key {
	feedsOthers := func(*model.Scenario) bool { return o.consumed }
	return []key{
		{name: "name", field: freeText{&o.Name}, derived: "`job`, if it is the only one", meaning: "How inputs, faults and paths refer to it"},
		{name: "parallelism", field: count(&o.Parallelism, 1, maxParallelism), derived: "`parallelism.default`", matters: always,
			meaning: "The number of subtasks"},
		{name: "capacity", field: number(&o.Capacity, least, maxRate), derived: "twice the headroom of the slowest", matters: always,
			meaning: "The records a second that one subtask handles when nothing blocks it"},
		{name: "record_size", field: size(&o.RecordSize, 1), matters: feedsOthers, meaning: "The size of an output record, on the wire"},
		{name: "selectivity", field: number(&o.Selectivity, 0, maxFactor), matters: feedsOthers,
			meaning: "The output records for each input record"},
		{name: "hot_share", field: number(&o.HotShare, 0, 1),
			meaning: "Subtask 0's share of the input, the others splitting the rest; 0 is no skew"},
		{name: "inputs", field: listOf[edge]{&o.edges, func(e *edge) field { return e }, maxOperators},
			meaning: "The operators that it reads: names, or `{ from, partitioning }`"},
		{name: "source", keys: sourceKeys(&o.source), meaning: "The log that it reads, if it has no inputs"},
		{name: "state", keys: stateKeys(&o.state), meaning: "Its keyed state"},
		{name: "sink", keys: sinkKeys(&o.sink, &o.jdbc), matters: func(*model.Scenario) bool { return !o.consumed },
			meaning: "How it writes to the outside world; an operator with no consumer is always a sink"},
	}
}

func sourceKeys(s *model.Source) []key {
	const minutesInDay = 24 * 60
	factor := func(to *float64) field { return number(to, 0, maxFactor) }
	return []key{
		{name: "rate", field: number(&s.Rate, least, maxRate), required: true, meaning: "The usual records a second, over all subtasks"},
		{name: "daily_curve", field: listOf[float64]{&s.DailyCurve, factor, minutesInDay},
			meaning: "Factors on the rate, evenly spaced over a day from 00:00 and joined by straight lines"},
		{name: "retention", field: period(&s.Retention).or(never, model.Never), matters: anyFault,
			meaning: "The age at which the log deletes a record"},
		{name: "offset_reset", field: oneOf(&s.OffsetReset, model.ResetEarliest, model.ResetLatest, model.ResetNone),
			matters: func(*model.Scenario) bool { return s.Retention != model.Never },
			meaning: "Where the source goes when its offset is gone; with none, the task fails"},
		{name: "replayable", field: flag{&s.Replayable}, meaning: "Whether it can go back; if not, it resumes at the newest record"},
		{name: "backlog", field: duration(&s.Backlog), meaning: "The unread input at the start, as time at the usual rate"},
		{name: "backlog_blocks_checkpoints", field: flag{&s.BacklogBlocksCheckpoints},
			meaning: "Whether it emits no barrier until it has read the backlog, as in a first full read of a table"},
		{name: "group_managed", field: flag{&s.GroupManaged}, matters: hasFault(model.KafkaRebalance),
			meaning: "Whether it joins a Kafka consumer group, which stock KafkaSource does not"},
		{name: "session_timeout", field: duration(&s.SessionTimeout), matters: func(*model.Scenario) bool { return s.GroupManaged },
			meaning: "How long the consumer group waits for a member that went away"},
		{name: "idleness", field: duration(&s.Idleness).or(never, model.Never), matters: hasFault(model.IdlePartition),
			meaning: "When a silent partition stops holding the watermark back (withIdleness)"},
	}
}

func stateKeys(s *model.State) []key {
	return []key{
		{name: "size", field: size(&s.Size, 0), required: true,
			meaning: "The live state at the start, over all subtasks; a full RocksDB checkpoint is larger"},
		{name: "entry_size", field: size(&s.EntrySize, 1), matters: always, meaning: "The size of one state entry"},
		{name: "entry_overhead", field: size(&s.EntryOverhead, 1).or("", 0), derived: "the backend's usual",
			meaning: "What a snapshot adds to each entry for its key and framing"},
		{name: "new_keys", field: number(&s.NewKeys, 0, 1), matters: always,
			meaning: "The share of records that add an entry; the others overwrite a random one"},
		{name: "ttl", field: period(&s.TTL).or(never, model.Never), matters: func(*model.Scenario) bool { return s.NewKeys > 0 },
			meaning: "The age at which added entries expire"},
		{name: "compression", field: number(&s.Compression, least, 1),
			matters: func(all *model.Scenario) bool { return all.Flink.State.RocksDB || all.Flink.State.CompressSnapshots },
			meaning: "The stored size of the state over its raw size"},
		{name: "count", field: count(&s.Count, 1, 10_000), matters: rocksDB,
			meaning: "How many states the operator registers; in RocksDB each has its own files"},
	}
}

func sinkKeys(s *model.Sink, jdbc *model.JDBC) []key {
	transactional := func(*model.Scenario) bool { return s.Guarantee == model.ExactlyOnce }
	return []key{
		{name: "guarantee", field: oneOf(&s.Guarantee, model.ExactlyOnce, model.AtLeastOnce, model.NoGuarantee), matters: always,
			meaning: "The sink's delivery guarantee"},
		{name: "transaction_timeout", field: period(&s.TransactionTimeout).or(never, model.Never), matters: transactional,
			meaning: "The age at which the broker aborts a transaction"},
		{name: "max_transaction_timeout", field: period(&s.MaxTransactionTimeout).or(never, model.Never), matters: transactional,
			meaning: "The broker's transaction.max.timeout.ms; a sink that asks for more cannot start"},
		{name: "commit_time", field: duration(&s.CommitTime), matters: transactional,
			meaning: "From a checkpoint's completion to the commit of its transactions"},
		{name: "jdbc", meaning: "Makes it a sink that blocks while it writes each batch to a database", keys: []key{
			{name: "batch_size", field: number(&jdbc.BatchSize, 1, maxRate), matters: always, meaning: "The records in a JDBC batch"},
			{name: "batch_time", field: duration(&jdbc.BatchTime), matters: always, meaning: "One flush when the database is well"},
			{name: "max_retries", field: count(&jdbc.MaxRetries, 0, 10_000), matters: hasFault(model.LockWait),
				meaning: "The connector's sink.max-retries; there is one try more than this"},
			{name: "lock_timeout", field: period(&jdbc.LockTimeout).or(never, model.Never), matters: hasFault(model.LockWait),
				meaning: "How long the database lets a statement wait for a lock"},
		}},
	}
}
