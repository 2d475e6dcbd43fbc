//go:build unix

package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flinksim/flinksim/internal/lab/observe"
	"github.com/flinksim/flinksim/internal/lab/recording"
	"github.com/flinksim/flinksim/model"
)

// restClient is the address of the lab's own JobManager.
type restClient string

func (c restClient) get[Reply any](ctx context.Context, path string) (Reply, error) {
	return c.call[Reply](ctx, http.MethodGet, path, nil)
}

func (c restClient) call[Reply any](ctx context.Context, method, path string, body []byte) (Reply, error) {
	var reply Reply
	request, err := http.NewRequestWithContext(ctx, method, string(c)+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return reply, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	return reply, json.NewDecoder(response.Body).Decode(&reply)
}

type jobStatus struct{ ID, Status string }

// jobs returns one for each submission.
func (c restClient) jobs(ctx context.Context) ([]jobStatus, error) {
	reply, err := c.get[struct{ Jobs []jobStatus }](ctx, "/jobs")
	return reply.Jobs, err
}

// savepoint takes one, and with stop also ends the job. It returns the savepoint's path, which is empty if Flink could
// not take it: that is an outcome to record, and no fault of the lab's.
func (c restClient) savepoint(ctx context.Context, format model.SavepointFormat, stop bool) (string, error) {
	jobs, err := c.jobs(ctx)
	live := slices.IndexFunc(jobs, func(j jobStatus) bool { return j.Status != "FINISHED" && j.Status != "FAILED" })
	if live < 0 {
		return "", err
	}
	job, action := "/jobs/"+jobs[live].ID, "/savepoints"
	if stop {
		action = "/stop"
	}
	body := fmt.Appendf(nil, `{"formatType": %q}`, strings.ToUpper(string(format)))
	accepted, err := c.call[struct {
		ID string `json:"request-id"`
	}](ctx, http.MethodPost, job+action, body)
	if err != nil {
		return "", err
	}
	for {
		progress, err := c.get[struct {
			Status    struct{ ID string }
			Operation struct{ Location string }
		}](ctx, job+"/savepoints/"+accepted.ID)
		if err != nil || progress.Status.ID == "COMPLETED" {
			return progress.Operation.Location, err
		}
		time.Sleep(pollPeriod)
	}
}

type checkpointStats struct {
	ID          int
	Status      string
	IsSavepoint bool        `json:"is_savepoint"`
	Triggered   int64       `json:"trigger_timestamp"`
	Duration    millis      `json:"end_to_end_duration"`
	Failure     string      `json:"failure_message"`
	Uploaded    model.Bytes `json:"checkpointed_size"`
	FullSize    model.Bytes `json:"state_size"`
	InFlight    model.Bytes `json:"persisted_data"`
}

type millis int64

func (m millis) seconds() recording.Seconds { return recording.Seconds(m) / 1000 }

// readSnapshots fills in the run's checkpoints and savepoints.
func (c restClient) readSnapshots(ctx context.Context, run *observe.Run) error {
	jobs, err := c.jobs(ctx)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := c.readJobSnapshots(ctx, "/jobs/"+job.ID, run); err != nil {
			return err
		}
	}
	for _, list := range [][]recording.Checkpoint{run.Checkpoints, run.Savepoints} {
		slices.SortFunc(list, func(a, b recording.Checkpoint) int { return cmp.Compare(a.ID, b.ID) })
	}
	return nil
}

func (c restClient) readJobSnapshots(ctx context.Context, job string, run *observe.Run) error {
	graph, err := c.get[struct{ Vertices []struct{ ID string } }](ctx, job)
	if err != nil {
		return err
	}
	statistics, err := c.get[struct{ History []checkpointStats }](ctx, job+"/checkpoints")
	if err != nil {
		return err
	}
	for _, s := range statistics.History {
		row := recording.Checkpoint{ID: s.ID, TriggeredAt: run.Clock.At(s.Triggered), Status: s.Status, Duration: s.Duration.seconds()}
		if s.Status == "IN_PROGRESS" || row.TriggeredAt < 0 || float64(row.TriggeredAt+row.Duration) > run.Scenario.Duration.Seconds() {
			continue
		}
		row.Reason, _, _ = strings.Cut(s.Failure, ".")
		if s.Status == "COMPLETED" {
			row.Completion = &recording.Completion{Uploaded: s.Uploaded, FullSize: s.FullSize, InFlight: s.InFlight}
			for _, vertex := range graph.Vertices {
				if err := c.readPhases(ctx, fmt.Sprintf("%s/checkpoints/details/%d/subtasks/%s", job, s.ID, vertex.ID), row.Completion); err != nil {
					return err
				}
			}
		}
		if s.IsSavepoint {
			run.Savepoints = append(run.Savepoints, row)
		} else {
			run.Checkpoints = append(run.Checkpoints, row)
		}
	}
	return nil
}

// readPhases raises each phase to that of one vertex's slowest subtask.
func (c restClient) readPhases(ctx context.Context, path string, to *recording.Completion) error {
	type spread struct{ Max millis }
	details, err := c.get[struct {
		Summary struct {
			StartDelay spread `json:"start_delay"`
			Alignment  struct{ Duration spread }
			Snapshot   struct{ Sync, Async spread } `json:"checkpoint_duration"`
		}
	}](ctx, path)
	s := details.Summary
	to.StartDelay = max(to.StartDelay, s.StartDelay.Max.seconds())
	to.Alignment = max(to.Alignment, s.Alignment.Duration.Max.seconds())
	to.Sync = max(to.Sync, s.Snapshot.Sync.Max.seconds())
	to.Async = max(to.Async, s.Snapshot.Async.Max.seconds())
	return err
}
