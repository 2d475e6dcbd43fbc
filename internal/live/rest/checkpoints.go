package rest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/model"
)

// Upload times come in replies that list every subtask, so they are read for few checkpoints and vertices.
const (
	timedAtEachEnd = 3
	timedVertices  = 4
)

type sizesReply struct {
	Uploaded model.Bytes `json:"checkpointed_size"`
	Full     model.Bytes `json:"state_size"`
	InFlight model.Bytes `json:"persisted_data"`
}

type checkpointReply struct {
	sizesReply
	ID        int64
	Status    string
	Savepoint bool            `json:"is_savepoint"`
	Triggered reading.Instant `json:"trigger_timestamp"`
	Duration  reading.Millis  `json:"end_to_end_duration"`
	Failure   string          `json:"failure_message"`
	Tasks     map[string]sizesReply
}

type statisticsReply struct {
	Latest struct {
		Completed *checkpointReply
		Restored  struct {
			At reading.Instant `json:"restore_timestamp"`
		}
	}
	History []checkpointReply
}

func (r *reader) checkpoints(ctx context.Context, path string, job *reading.Job) error {
	path += "/checkpoints"
	settings, err := r.get[reading.Checkpointing](ctx, path+"/config", nil)
	if err != nil {
		return err
	}
	// An endless interval is how Flink says that checkpoints are off.
	if settings.Interval == math.MaxInt64 {
		job.Checkpointing = &reading.Checkpointing{Backend: settings.Backend}
		return nil
	}
	job.Checkpointing = &settings
	reply, err := r.get[statisticsReply](ctx, path, nil)
	if job.CheckpointsUnread = err != nil; err != nil {
		return err
	}
	job.Checkpoints, job.RestoredAt = reply.ended(), reply.Latest.Restored.At
	if r.SkipState {
		return nil
	}
	if err := r.parts(ctx, path, job.Checkpoints); err != nil {
		return err
	}
	return r.uploadTimes(ctx, path, job.Checkpoints)
}

// ended includes the last one that completed, even if failures have pushed it out of the history.
func (s *statisticsReply) ended() []reading.Checkpoint {
	all := s.History[:min(len(s.History), reading.MaxCheckpoints-1)]
	if s.Latest.Completed != nil {
		all = append([]checkpointReply{*s.Latest.Completed}, all...)
	}
	byID := map[int64]reading.Checkpoint{}
	for _, c := range all {
		if _, seen := byID[c.ID]; !seen && !c.Savepoint && c.Status != "IN_PROGRESS" {
			byID[c.ID] = reading.Checkpoint{
				ID: c.ID, Completed: c.Status == "COMPLETED", Triggered: c.Triggered, Duration: c.Duration,
				Expired: strings.Contains(c.Failure, "expired"), Sizes: reading.Sizes(c.sizesReply),
			}
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b reading.Checkpoint) int { return cmp.Compare(a.ID, b.ID) })
}

func (r *reader) parts(ctx context.Context, path string, checkpoints []reading.Checkpoint) error {
	for i := range checkpoints {
		c := &checkpoints[i]
		if !c.Completed {
			continue
		}
		reply, err := r.get[checkpointReply](ctx, fmt.Sprintf("%s/details/%d", path, c.ID), nil)
		if answered(err, http.StatusNotFound) {
			// It has left the history since.
			continue
		} else if err != nil {
			return err
		}
		c.Parts = map[string]reading.Part{}
		for vertex, sizes := range reply.Tasks {
			if sizes.Full > 0 && jobID.MatchString(vertex) {
				c.Parts[vertex] = reading.Part{Sizes: reading.Sizes(sizes)}
			}
		}
	}
	return nil
}

// uploadTimes reads the smallest checkpoints and the largest, which tell latency from bandwidth.
func (r *reader) uploadTimes(ctx context.Context, path string, checkpoints []reading.Checkpoint) error {
	timed := slices.DeleteFunc(slices.Clone(checkpoints), func(c reading.Checkpoint) bool { return len(c.Parts) == 0 })
	slices.SortStableFunc(timed, func(a, b reading.Checkpoint) int { return cmp.Compare(a.Uploaded, b.Uploaded) })
	if len(timed) > 2*timedAtEachEnd {
		timed = slices.Delete(timed, timedAtEachEnd, len(timed)-timedAtEachEnd)
	}
	for _, c := range timed {
		largest := slices.SortedFunc(maps.Keys(c.Parts), func(a, b string) int {
			return cmp.Or(cmp.Compare(c.Parts[b].Uploaded, c.Parts[a].Uploaded), cmp.Compare(a, b))
		})
		for _, vertex := range largest[:min(len(largest), timedVertices)] {
			reply, err := r.get[struct {
				Summary struct {
					Phases struct{ Async struct{ Max reading.Millis } } `json:"checkpoint_duration"`
				}
			}](ctx, fmt.Sprintf("%s/details/%d/subtasks/%s", path, c.ID, vertex), nil)
			if err != nil && !answered(err, http.StatusNotFound) {
				return err
			}
			c.Parts[vertex] = reading.Part{Sizes: c.Parts[vertex].Sizes, Async: reply.Summary.Phases.Async.Max}
		}
	}
	return nil
}
