package sim

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/flinksim/flinksim/model"
)

// storage is checkpoint storage as the faults leave it.
type storage struct {
	// speed multiplies the bandwidth.
	speed float64
	down  bool
	// downloadsChanged is true when the restores that share the links have to be timed again.
	downloadsChanged bool
	// loadingOn is the groups that are restoring on each host. It is kept only while there are several groups.
	loadingOn [][]*group
	random    *rand.Rand
}

// transfer is the progress of a checkpoint's uploads.
type transfer struct {
	// asOf is the time at which the loads' remaining work holds, and pace the storage's speed since then.
	asOf time.Duration
	pace float64
	// notBefore is the earliest acknowledgement for reasons other than bandwidth.
	notBefore    time.Duration
	uploadsBegan time.Duration
	files        float64
	// all is the spikes of the whole job, which decide how far the size is from its mean.
	all spiking
	// luck is the quantile of that size. The largest host class shares it, so that long checkpoints are large ones.
	luck float64
	// tail is the latency of the slowest file.
	tail time.Duration
	// added is true when loads have grown since they were last charged, and startsAt is when those bytes are ready.
	added    bool
	startsAt time.Duration
}

// hostLoad is what the slowest host of a host class uploads for one checkpoint.
type hostLoad struct {
	sure model.Bytes
	spiking
	// luck is the quantile of the unluckiest host in the class. It is drawn once.
	luck float64
	// charged is the bytes that work accounts for, and work the seconds at full bandwidth until they are through.
	charged model.Bytes
	work    float64
}

// spiking is RocksDB instances that may each upload the result of a compaction.
type spiking struct {
	instances int
	// spikes sums chance times size, and squares chance times size squared.
	spikes, squares float64
}

func (s *spiking) add(instances int, each spiking) {
	s.instances += instances
	s.spikes += float64(instances) * each.spikes
	s.squares += float64(instances) * each.squares
}

// quantile treats the spikes as all of one size, and returns that size and how many the unluckiest of so
// many hosts has at the quantile q.
func (s *spiking) quantile(hosts int, q float64) (size model.Bytes, count float64) {
	chance := s.spikes * s.spikes / (s.squares * float64(s.instances))
	return model.Bytes(s.squares / s.spikes), mostSuccesses(hosts, s.instances, chance, q)
}

// addUpload books a cohort's snapshot. The slowest host is taken to be the one with the last subtasks of the class
// to take theirs, so an early cohort adds to its load only what the later ones cannot fill.
func (r *run) addUpload(cp *checkpoint, c *cohort, part *classPart, inFlight model.Bytes) {
	cost, count := &part.cost, model.Bytes(c.count)
	families := model.Bytes(1)
	if c.state != nil {
		families = model.Bytes(c.state.Count)
	}
	cp.Uploaded += (cost.size + inFlight) * count
	cp.FullSize += (cost.full + inFlight) * count
	cp.InFlight += inFlight * count
	cp.Sync = max(cp.Sync, cost.sync)
	if cp.files == 0 {
		cp.uploadsBegan = r.Now + cost.sync
	}
	cp.files += max(cost.files, 1) * float64(c.count)
	cp.notBefore = max(cp.notBefore, r.Now+cost.sync+cost.async)
	if !cp.added || r.Now+cost.sync < cp.startsAt {
		cp.added, cp.startsAt = true, r.Now+cost.sync
	}
	sure, spike := cost.upload.Sure*families, float64(cost.upload.Spike*families)
	each := spiking{1, cost.upload.Chance * spike, cost.upload.Chance * spike * spike}
	left := c.class.count - part.taken
	for _, on := range c.placements {
		load := &cp.loads[on.hostClass]
		subtasks := min(left, on.subtasks) - min(left-c.count, on.subtasks)
		load.sure += sure*model.Bytes(subtasks) + inFlight*model.Bytes(min(c.count, on.subtasks))
		if cost.upload.Chance > 0 {
			load.add(subtasks, each)
		}
	}
	if cost.upload.Chance > 0 && !r.flink.State.Changelog {
		cp.all.add(c.count, each)
	}
}

// chargeUploads turns the bytes booked so far into time on the links, and sets the checkpoint's timer.
func (r *run) chargeUploads(cp *checkpoint) {
	if cp.added {
		cp.added = false
		r.advanceUploads(cp)
		perByte := 1 / float64(r.plan.bandwidth(r.plan.hosts))
		wait := float64(cp.startsAt-r.Now) / 1e9 * r.storage.speed
		longest := wait
		for i := range cp.loads {
			load := &cp.loads[i]
			if bytes := load.sure + r.spikesOf(cp, i); bytes > load.charged {
				load.work = max(load.work, wait, r.workAhead(cp, i)) + float64(bytes-load.charged)*perByte
				load.charged, longest = bytes, max(longest, load.work)
			}
		}
		cp.Async = max(cp.Async, model.Seconds(longest-wait))
		if r.storage.down {
			cp.doomed(uploadFailed, cp.startsAt+usualLatency(&r.scenario.Storage)+r.scenario.Cluster.RPCTime)
		}
	}
	if cp.awaited == 0 {
		cp.notBefore = max(cp.notBefore, r.Now)
		if cp.files > 0 {
			r.drawRequests(cp)
		}
		if cp.all.spikes > 0 {
			size, count := cp.all.quantile(1, r.luckOf(cp))
			cp.Uploaded = min(max(cp.Uploaded+size*model.Bytes(count)-model.Bytes(cp.all.spikes), 0), cp.FullSize)
		}
	}
	r.arm(cp)
}

// workAhead returns what a host has left of earlier checkpoints. A task uploads its snapshots one after another.
func (r *run) workAhead(cp *checkpoint, hostClass int) (work float64) {
	for _, earlier := range r.coordinator.pending {
		if earlier == cp {
			break
		}
		r.advanceUploads(earlier)
		work = max(work, earlier.loads[hostClass].work)
	}
	return work
}

// cancelUploads lets later checkpoints move up when one is aborted.
func (r *run) cancelUploads(aborted *checkpoint) {
	r.advanceUploads(aborted)
	for i, load := range aborted.loads {
		own := load.work - r.workAhead(aborted, i)
		for _, cp := range r.coordinator.pending {
			if own > 0 && cp.ID > aborted.ID && r.advanceUploads(cp) > 0 && cp.loads[i].work > load.work {
				cp.loads[i].work -= own
				r.arm(cp)
			}
		}
	}
}

func (r *run) luckOf(cp *checkpoint) float64 {
	if cp.luck == 0 {
		cp.luck = r.storage.random.Float64()
	}
	return cp.luck
}

// spikesOf returns the extra bytes of the host in a class on which most instances have compacted.
func (r *run) spikesOf(cp *checkpoint, hostClass int) model.Bytes {
	load, hosts := &cp.loads[hostClass], r.plan.hostClasses[hostClass].count
	if load.spikes == 0 {
		return 0
	}
	if load.luck == 0 && hostClass == r.plan.largestHostClass {
		load.luck = r.luckOf(cp)
	} else if load.luck == 0 {
		load.luck = r.storage.random.Float64()
	}
	size, count := load.quantile(hosts, load.luck)
	if load.spikes*float64(hosts) > 0.999*float64(size) {
		// Instances are spread over their cycle, not drawn from it, so one of them is sure to be due.
		count = max(count, 1)
	}
	return size * model.Bytes(count)
}

// drawRequests settles what depends on the number of files: the slowest one's latency, and throttling.
func (r *run) drawRequests(cp *checkpoint) {
	storage := &r.scenario.Storage
	cp.tail = usualLatency(storage)
	if !storage.Latency.IsFixed() {
		cp.tail = storage.Latency.Quantile(highestOf(r.storage.random.Float64(), cp.files))
	}
	if storage.RequestLimit == 0 {
		return
	}
	// A second's allowance is taken at once. The rest is turned away, and retries with a delay that doubles, so the
	// last request gets through between when the queue could have drained and twice that.
	limit := storage.RequestLimit * model.Rate(storage.Prefixes)
	if model.Records(cp.files) <= limit.Over(time.Second) {
		return
	}
	last := model.Seconds(cp.files / float64(limit) * math.Exp2(r.storage.random.Float64()))
	cp.notBefore = max(cp.notBefore, cp.uploadsBegan+last)
	if last > storage.RetryTime {
		cp.doomed(uploadFailed, cp.uploadsBegan+storage.RetryTime)
	}
}

// advanceUploads brings the remaining work up to now, and returns the most that any link has left.
func (r *run) advanceUploads(cp *checkpoint) (most float64) {
	done := float64(r.Now-cp.asOf) / 1e9 * cp.pace
	for i := range cp.loads {
		load := &cp.loads[i]
		if load.work > 0 && load.work <= done {
			cp.notBefore = max(cp.notBefore, cp.asOf+model.Seconds(load.work/cp.pace))
		}
		load.work = max(load.work-done, 0)
		most = max(most, load.work)
	}
	cp.asOf = r.Now
	return most
}

// acknowledgedAt returns when the JobManager has the last acknowledgement, if the links stay as they are.
func (r *run) acknowledgedAt(cp *checkpoint) time.Duration {
	var work float64
	for i := range cp.loads {
		work = max(work, cp.loads[i].work)
	}
	done := cp.notBefore
	if work > 0 {
		done = max(done, cp.asOf+model.Seconds(work/cp.pace))
	}
	// The trigger and the acknowledgement each cross the network.
	return min(done, model.Never) + cp.tail + 2*r.scenario.Cluster.RPCTime
}

// reviewStorage applies the storage faults that are going on to the transfers under way.
func (r *run) reviewStorage() {
	r.storage.speed, r.storage.down = 1, false
	for _, e := range r.effects {
		if e.Kind == model.StorageSlowdown {
			r.storage.speed *= e.fault.Factor
		}
		r.storage.down = r.storage.down || e.Kind == model.StorageOutage
	}
	for _, cp := range r.coordinator.pending {
		if r.advanceUploads(cp) > 0 && r.storage.down {
			cp.doomed(uploadFailed, r.Now+r.scenario.Cluster.RPCTime)
		}
		cp.pace = r.storage.speed
		r.arm(cp)
	}
	for _, g := range r.groups {
		if g.loading() {
			r.stir(g)
		}
	}
	r.storage.downloadsChanged, r.job.restaged = true, true
}

// holdCheckpoints delays the uploads that a silent TaskManager had under way until it wakes.
func (r *run) holdCheckpoints(tm *taskManager) {
	for _, cp := range r.coordinator.pending {
		if work := r.advanceUploads(cp); work > 0 {
			cp.notBefore = max(cp.notBefore, min(tm.wakesAt+model.Seconds(work), model.Never))
			r.arm(cp)
		}
	}
}
