package rest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

// Request says what to read.
type Request struct {
	// Choose picks from the cluster's jobs, of which only ID, Name, State and Started are set.
	Choose func([]reading.Job) ([]reading.Job, error)
	// Window is the least time between the two samples of the metrics.
	Window time.Duration
	// SkipState leaves out each vertex's share of the checkpoints, which is most of the requests.
	SkipState bool
	// Progress, if set, is told of each wait for the metrics. Several goroutines call it at once.
	Progress func(more int)
}

// reader is the state of one [Client.Read].
type reader struct {
	*Client
	Request
	// fetchInterval is the least time between the JobManager's fetches of the metrics.
	fetchInterval time.Duration

	mutex  sync.Mutex
	unread []string
}

// Read takes a reading. It lasts a little longer than the request's window, however many jobs there are.
func (c *Client) Read(ctx context.Context, request Request) (*reading.Reading, error) {
	r := &reader{Client: c, Request: request}
	cluster, err := r.cluster(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := r.jobs(ctx)
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range jobs {
		group.Go(func() error { return r.job(ctx, &jobs[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(r.unread)
	taken := &reading.Reading{Format: reading.Format, Cluster: cluster, Jobs: jobs, Unread: slices.Compact(r.unread)}
	if err := taken.Check(); err != nil {
		return nil, fmt.Errorf("the replies of %s make no sense: %w", c.base.Host, err)
	}
	return taken, nil
}

// optional lets the reading go on without what the server refuses, since proxies often allow only some paths.
func (r *reader) optional(what string, err error) error {
	if !refused(err) {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.unread = append(r.unread, what)
	return nil
}

func (r *reader) cluster(ctx context.Context) (reading.Cluster, error) {
	dashboard, err := r.get[struct {
		Version string `json:"flink-version"`
	}](ctx, "/config", nil)
	if err != nil {
		return reading.Cluster{}, err
	}
	if dashboard.Version == "" {
		return reading.Cluster{}, fmt.Errorf("%s does not answer as Flink does: /config has no flink-version", r.base.Host)
	}
	cluster := reading.Cluster{Flink: dashboard.Version}
	return cluster, errors.Join(
		r.optional("the cluster's configuration", r.config(ctx, &cluster)),
		r.optional("the list of TaskManagers", r.taskManagers(ctx, &cluster)))
}

func (r *reader) config(ctx context.Context, cluster *reading.Cluster) error {
	entries, err := r.get[[]options.Entry](ctx, "/jobmanager/config", nil)
	cluster.Config, r.fetchInterval = simulated(cluster.Flink, entries), fetchInterval(entries)
	return err
}

// elasticID matches the ids that Flink's Kubernetes and YARN drivers give the TaskManagers that they start.
var elasticID = regexp.MustCompile(`-taskmanager-\d+-\d+$|^container_`)

func (r *reader) taskManagers(ctx context.Context, cluster *reading.Cluster) error {
	reply, err := r.get[struct {
		TaskManagers []struct {
			ID                     string
			SlotsNumber, FreeSlots int
			MemoryConfiguration    struct{ TaskHeap, ManagedMemory model.Bytes }
		}
	}](ctx, "/taskmanagers", nil)
	for _, manager := range reply.TaskManagers {
		cluster.TaskManagers++
		cluster.FreeSlots += manager.FreeSlots
		cluster.Elastic = cluster.Elastic || elasticID.MatchString(manager.ID)
		if manager.SlotsNumber > cluster.Slots {
			cluster.Slots = manager.SlotsNumber
			cluster.TaskHeap, cluster.ManagedMemory = manager.MemoryConfiguration.TaskHeap, manager.MemoryConfiguration.ManagedMemory
		}
	}
	return err
}

// jobID keeps a server's text out of the paths that are asked for. Vertex ids have the same form.
var jobID = regexp.MustCompile(`^[0-9A-Za-z]+$`)

func (r *reader) jobs(ctx context.Context) ([]reading.Job, error) {
	overview, err := r.get[struct {
		Jobs []struct {
			ID      string `json:"jid"`
			Name    string
			State   reading.State
			Started reading.Instant `json:"start-time"`
		}
	}](ctx, "/jobs/overview", nil)
	if err != nil {
		return nil, err
	}
	var jobs []reading.Job
	for _, job := range overview.Jobs {
		if !jobID.MatchString(job.ID) {
			return nil, fmt.Errorf("%s does not answer as Flink does: %q is no job id", r.base.Host, job.ID)
		}
		jobs = append(jobs, reading.Job{ID: job.ID, Name: withoutSecrets(job.Name), State: job.State, Started: job.Started})
	}
	if jobs, err = r.Choose(jobs); len(jobs) > reading.MaxJobs {
		return nil, &reading.ChoiceError{Problem: fmt.Sprintf("there are %d jobs, and the limit is %d; name one with --job", len(jobs), reading.MaxJobs)}
	}
	return jobs, err
}
