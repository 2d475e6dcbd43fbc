package sim

import (
	"slices"
	"time"

	"github.com/flinksim/flinksim/model"
)

// download is the progress of a group's restore.
type download struct {
	// work is the seconds at full bandwidth that its slowest host has left at asOf, and pace its share of the link.
	work, pace float64
	asOf       time.Duration
	// notBefore is the earliest end for reasons other than bandwidth, and after is the work that follows the download.
	notBefore, after time.Duration
	// remote is false when no task has to read from storage.
	remote bool
}

func (d *download) advance(now time.Duration) {
	if done := (now - d.asOf).Seconds() * d.pace; done < d.work {
		d.work -= done
	} else if d.work > 0 {
		d.notBefore, d.work = max(d.notBefore, d.asOf+model.Seconds(d.work/d.pace)), 0
	}
	d.asOf = now
}

func (d *download) endsAt() time.Duration {
	if d.work == 0 {
		return d.notBefore + d.after
	}
	return max(d.notBefore, d.asOf+model.Seconds(d.work/d.pace)) + d.after
}

func (g *group) loading() bool { return g.stage == restoring && !g.loaded && !g.retired }

// shareDownloads times again the restores on the hosts of the groups that have changed.
func (r *run) shareDownloads() {
	r.storage.downloadsChanged = false
	if len(r.groups) == 1 {
		r.paceDownload(r.groups[0])
		return
	}
	if len(r.storage.loadingOn) != r.plan.hosts {
		r.storage.loadingOn = make([][]*group, r.plan.hosts)
	}
	var affected []*group
	for _, g := range r.touched {
		if g.retired {
			continue
		}
		for host := range r.hostsOf(g).EachSet() {
			loading := slices.DeleteFunc(r.storage.loadingOn[host], func(other *group) bool {
				return other == g || !other.loading() || !r.hostsOf(other).Test(host)
			})
			if g.loading() {
				loading = append(loading, g)
			}
			r.storage.loadingOn[host] = loading
			for _, other := range loading {
				if !other.repacing {
					other.repacing, affected = true, append(affected, other)
				}
			}
		}
	}
	for _, g := range affected {
		g.repacing = false
		r.paceDownload(g)
	}
}

// paceDownload gives a group an equal share of the link of its busiest host.
func (r *run) paceDownload(g *group) {
	if !g.loading() {
		return
	}
	g.download.advance(r.Now)
	g.download.pace = r.storage.speed / float64(r.mostDownloadsBeside(g))
	r.Set(&g.stageTimer, r.Now)
}

func (r *run) mostDownloadsBeside(g *group) int {
	most := 1
	if len(r.groups) == 1 {
		return most
	}
	for host := range r.hostsOf(g).EachSet() {
		downloads := 0
		for _, other := range r.storage.loadingOn[host] {
			if other.download.advance(r.Now); other.download.work > 0 {
				downloads++
			}
		}
		most = max(most, downloads)
	}
	return most
}
