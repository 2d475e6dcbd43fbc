package importer

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
)

const (
	// unknownRate is assumed of a source with no metrics, and idleRate of one that read nothing.
	unknownRate model.Rate = 1000
	idleRate    model.Rate = 0.01
	// unknownBusy is assumed of a subtask that does not measure its busy time.
	unknownBusy = 0.1
	// leastBusy is where Flink's busy time, in whole milliseconds and without the waits of short spells, is lost in noise.
	leastBusy = 0.01
	// leastCapacity keeps an operator with next to no input from limiting a job whose traffic is raised.
	leastCapacity model.Rate = 1000
	// A subtask is hot when its share is this much above an even one, and three standard deviations too.
	hotMargin = 1.1
	// burstRatio is how far the output of the moment may be from its mean, either way, to be taken as steady.
	burstRatio = 2
	// unknownYield is assumed of an operator that has had input and emitted nothing. leastYield is a scenario's least.
	unknownYield, leastYield = 0.001, 1e-6
)

func (d *draft) describeFlows() {
	var unmeasured []string
	for _, o := range d.operators {
		if o.load.Span == 0 {
			unmeasured = append(unmeasured, o.name)
		}
		d.measured(o.path("parallelism"), strconv.Itoa(o.vertex.Parallelism), "the job's plan")
		if o.isSource() {
			d.describeSource(o)
		}
		for _, input := range o.inputs {
			o.in += input.producer.out * o.copies(input)
			o.bursty = o.bursty || input.producer.bursty
		}
		d.describeCapacity(o)
		d.describeSkew(o)
		if len(o.consumers) == 0 {
			d.describeSink(o)
		} else {
			d.describeSelectivity(o)
			d.describeRecordSize(o)
		}
	}
	if len(unmeasured) > 0 {
		d.warn("The JobManager had no metrics of %s, so the rates and capacities there are placeholders. Import again once all "+
			"tasks run, and check that it can reach the TaskManagers' metrics.internal.query-service.port.", fewOf(unmeasured))
	}
}

func fewOf(names []string) string {
	const most = 4
	if len(names) > most {
		names = append(slices.Clone(names[:most-1]), strconv.Itoa(len(names)-most+1)+" more")
	}
	return human.List(names, "and")
}

func (d *draft) describeSource(o *operator) {
	path, span := o.path("source.rate"), human.Duration(o.load.Span)
	lag, reportsLag := d.Job.Lag(o.vertex)
	o.in = max(o.load.In.Total, idleRate)
	switch {
	case o.load.Span == 0:
		o.in = unknownRate
		d.assumed(path, numberText(o.in), "a placeholder, since there were no metrics")
	case lag.Stale:
		d.assumed(path, numberText(o.in), "it was blocked, and its lag stood still")
		d.warn("%s was blocked, so its rate is not what arrives. Import the job again when it runs.", o.name)
	case lag.Behind():
		d.measured(path, numberText(max(lag.Read+lag.Growth, idleRate)), "it read %s records a second while its lag changed by %s a second",
			human.Count(lag.Read), human.Count(lag.Growth))
		d.warn("%s was %s records behind. The scenario starts with no lag; source.backlog would give it one.", o.name, human.Count(lag.Records))
	case o.load.In.Total < idleRate:
		d.assumed(path, numberText(o.in), "it read nothing in %s", span)
	case !reportsLag && o.load.BackPressured > 0.5:
		d.assumed(path, numberText(o.in), "what it read in %s while held back; the true input may be more or less", span)
		d.warn("%s was back-pressured and does not report its lag, so its rate is what the job could take, not what arrives.", o.name)
	default:
		d.measured(path, numberText(o.in), "records read a second, over %s", span)
	}
	d.assumed(o.path("source.retention"), "never", "Flink does not know how long the log keeps a record")
}

// describeCapacity keeps the busiest subtask as busy as it was, since that one limits a catch-up.
func (d *draft) describeCapacity(o *operator) {
	path, load := o.path("capacity"), o.load
	peak := o.in / model.Rate(o.vertex.Parallelism)
	if load.In.Total > 0 {
		peak = max(peak, o.in*load.In.Peak/load.In.Total)
		if o.bursty {
			peak = load.In.Peak
		}
	}
	at := func(busy float64) model.Rate { return peak / model.Rate(busy) }
	ample := numberText(max(at(unknownBusy), leastCapacity))
	lag, _ := d.Job.Lag(o.vertex)
	switch {
	case load.Span == 0:
		d.assumed(path, ample, "a placeholder, since there were no metrics")
	case load.In.Peak.Over(load.Span) < 1:
		d.assumed(path, ample, "it had no input to be timed on")
	case !load.BusyKnown && lag.Behind():
		d.measured(path, numberText(at(max(1-load.BackPressured, leastBusy))), "what it read, behind its log, while not held back")
	case !load.BusyKnown:
		d.assumed(path, ample, "ample, since a legacy source does not measure its busy time")
	case load.Busy < leastBusy:
		d.assumed(path, numberText(max(at(leastBusy), leastCapacity)), "at least this, since it was busy for under %s of the time", human.Percent(leastBusy))
	default:
		note := "its busiest subtask took " + human.Count(load.In.Peak) + " records a second and was busy for " + human.Percent(load.Busy) + " of the time"
		if ratio := peak / load.In.Peak; math.Abs(float64(ratio-1)) > 0.05 {
			note += "; scaled by " + human.Number(float64(ratio)) + ", since here it gets all of its inputs' output"
		}
		d.measured(path, numberText(at(load.Busy)), "%s", note)
	}
}

func (d *draft) describeSkew(o *operator) {
	parallelism, load := float64(o.vertex.Parallelism), o.load
	if load.In.Total == 0 || parallelism == 1 || !o.isSource() && !o.reads(model.Hash, model.Rebalance) {
		return
	}
	even := 1 / parallelism
	if groups := float64(o.vertex.MaxParallelism); o.reads(model.Hash) && groups > 0 {
		// The simulator has the uneven spread of key groups already.
		even = math.Ceil(groups/parallelism) / groups
	}
	chance := 3 * math.Sqrt(even/float64(load.In.Total.Over(load.Span)))
	if share := float64(load.In.Peak / load.In.Total); share > even*hotMargin+chance {
		d.measured(o.path("hot_share"), numberText(min(share, 0.999)), "its busiest subtask's share of the input; an even one is %s", human.Number(1/parallelism))
	}
}

func (d *draft) describeSelectivity(o *operator) {
	path, load, yield := o.path("selectivity"), o.load, d.Job.Yield(o.vertex)
	usual := load.In.Total * model.Rate(yield)
	o.bursty = o.bursty || yield > 0 && (usual == 0 || load.Out.Total > burstRatio*usual || load.Out.Total < usual/burstRatio)
	selectivity, note := 1.0, ""
	switch emitted := o.fullestOutput(); {
	case o.bursty && yield > 0:
		selectivity, note = yield, "records out over records in since the tasks started, because its output comes in bursts"
	case load.In.Total == 0:
		d.assumed(path, "1", "it had no input")
	case emitted == 0:
		selectivity, o.bursty = unknownYield, true
		d.assumed(path, numberText(selectivity), "it has emitted nothing yet, as before a window's first firing")
	default:
		selectivity, note = float64(emitted/o.in), human.Count(emitted)+" records a second out, for "+human.Count(o.in)+" in"
	}
	selectivity = rounded(min(max(selectivity, leastYield), 1/leastYield))
	if o.out = o.in * model.Rate(selectivity); note != "" {
		d.measured(path, numberText(selectivity), "%s", note)
	}
}

// fullestOutput is the records a second on the fullest edge where side outputs split them, as far as the consumers
// show it. The task's own count is their sum.
func (o *operator) fullestOutput() model.Rate {
	emitted := o.load.Out.Total
	if len(o.consumers) == 1 {
		return emitted
	}
	var fullest, accounted model.Rate
	for _, consumer := range o.consumers {
		if len(consumer.vertex.Inputs) == 1 {
			got := consumer.load.In.Total / consumer.copies(consumer.inputs[0])
			fullest, accounted = max(fullest, got), accounted+got
		}
	}
	return min(emitted, max(fullest, emitted-accounted))
}

// describeRecordSize prefers a consumer's count, since a producer counts a buffer's bytes only once it is full.
func (d *draft) describeRecordSize(o *operator) {
	_, own, _ := d.Job.Ends(o.vertex)
	bytes, records := own[reading.BytesOut].Sum/float64(len(o.consumers)), own[reading.RecordsOut].Sum
	fullest := slices.MaxFunc(o.consumers, func(a, b *operator) int { return cmp.Compare(a.load.In.Total, b.load.In.Total) })
	if _, read, _ := d.Job.Ends(fullest.vertex); len(fullest.inputs) == 1 && read[reading.RecordsIn].Sum > 0 {
		bytes, records = read[reading.BytesIn].Sum, read[reading.RecordsIn].Sum
	} else if o.fullestOutput() < o.load.Out.Total {
		bytes = own[reading.BytesOut].Sum
	}
	if bytes <= 0 || records < 1 {
		d.assumed(o.path("record_size"), "100B", "it has sent no record")
		return
	}
	d.measured(o.path("record_size"), sizeText(model.Bytes(bytes/records)), "bytes over records, on the wire")
}

func (d *draft) describeSink(o *operator) {
	if strings.Contains(o.vertex.Name, "Committer") {
		d.assumed(o.path("sink.guarantee"), string(model.ExactlyOnce), "its chain has a committer, which some connectors add whatever the guarantee")
		d.assumed(o.path("sink.transaction_timeout"), durationText(model.DefaultSink().TransactionTimeout), "KafkaSink's default")
		return
	}
	d.assumed(o.path("sink.guarantee"), string(model.AtLeastOnce), "Flink does not show a sink's guarantee")
}
