package rest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/flinksim/flinksim/internal/live/reading"
)

func (r *reader) job(ctx context.Context, job *reading.Job) error {
	path := "/jobs/" + job.ID
	if err := r.graph(ctx, path, job); err != nil {
		return err
	}
	if job.State == reading.Running {
		if err := r.optional("the metrics", r.samples(ctx, path, job)); err != nil {
			return err
		}
		// The job may have failed, or been rescaled, while it was watched.
		if err := r.graph(ctx, path, job); err != nil {
			return err
		}
	}
	if len(job.Vertices) == 0 {
		// A job that is still initializing, or that failed to, has nothing else to show.
		return nil
	}
	return errors.Join(
		r.optional("the subtasks' times", r.subtasks(ctx, path, job)),
		r.optional("the job's restart strategy", r.restartStrategy(ctx, path, job)),
		r.optional("the exception history", r.failures(ctx, path, job)),
		r.optional("the checkpoints", r.checkpoints(ctx, path, job)))
}

type jobReply struct {
	State      reading.State
	Now        reading.Instant
	Timestamps map[reading.State]reading.Instant
	Vertices   []struct {
		ID, Name                    string
		Parallelism, MaxParallelism int
		Tasks                       map[reading.State]int
	}
	Plan struct {
		Type  string
		Nodes []struct {
			ID     string
			Inputs []struct {
				ID   string
				Ship string `json:"ship_strategy"`
			}
		}
	}
}

// firstWord drops what SQL appends to a ship strategy, as in HASH[user_id].
var firstWord = regexp.MustCompile(`^[A-Za-z_]*`)

func (r *reader) graph(ctx context.Context, path string, job *reading.Job) error {
	reply, err := r.get[jobReply](ctx, path, nil)
	if err != nil {
		return err
	}
	if len(reply.Vertices) > reading.MaxVertices {
		return fmt.Errorf("job %q has %d vertices, and the limit is %d", job.Name, len(reply.Vertices), reading.MaxVertices)
	}
	inputs := map[string][]reading.Input{}
	for _, node := range reply.Plan.Nodes {
		for _, input := range node.Inputs {
			inputs[node.ID] = append(inputs[node.ID], reading.Input{From: input.ID, Ship: firstWord.FindString(input.Ship)})
		}
	}
	job.State, job.Now, job.RunningSince = reply.State, reply.Now, reply.Timestamps[reading.Running]
	job.Batch, job.Vertices = reply.Plan.Type == "BATCH", nil
	// Flink lists the vertices in topological order.
	for _, v := range reply.Vertices {
		if !jobID.MatchString(v.ID) {
			return fmt.Errorf("%s does not answer as Flink does: %q is no vertex id", r.base.Host, v.ID)
		}
		job.Vertices = append(job.Vertices, reading.Vertex{
			ID: v.ID, Name: withoutSecrets(v.Name), Inputs: inputs[v.ID],
			// It is -1 until an adaptive scheduler has decided.
			Parallelism: max(v.Parallelism, 1), MaxParallelism: v.MaxParallelism,
			Running: v.Tasks[reading.Running], Finished: v.Tasks[reading.Finished],
		})
	}
	return nil
}

type vertexReply struct {
	Subtasks []struct {
		Status      reading.State
		TaskManager string `json:"taskmanager-id"`
		// A state that the subtask has not reached is -1.
		Durations struct{ Deploying, Initializing, Running reading.Millis } `json:"status-duration"`
	}
}

func (r *reader) subtasks(ctx context.Context, path string, job *reading.Job) error {
	managers := map[string]bool{}
	for i := range job.Vertices {
		v := &job.Vertices[i]
		reply, err := r.get[vertexReply](ctx, path+"/vertices/"+v.ID, nil)
		if err != nil {
			return err
		}
		youngest := reading.Millis(math.MaxInt64)
		for _, subtask := range reply.Subtasks {
			if subtask.Status == reading.Running {
				managers[subtask.TaskManager] = true
				v.Deploying = max(v.Deploying, subtask.Durations.Deploying)
				v.Initializing = max(v.Initializing, subtask.Durations.Initializing)
				youngest = min(youngest, subtask.Durations.Running)
				v.RunningFor = youngest
			}
		}
	}
	job.TaskManagers = len(managers)
	return nil
}

func (r *reader) restartStrategy(ctx context.Context, path string, job *reading.Job) error {
	reply, err := r.get[struct {
		Execution struct {
			Restart string `json:"restart-strategy"`
		} `json:"execution-config"`
	}](ctx, path+"/config", nil)
	job.Restart = reply.Execution.Restart
	return err
}

type exceptionReply struct {
	ExceptionName, TaskName string
	Timestamp               reading.Instant
	ConcurrentExceptions    []exceptionReply
}

func (r *reader) failures(ctx context.Context, path string, job *reading.Job) error {
	reply, err := r.get[struct {
		ExceptionHistory struct{ Entries []exceptionReply }
	}](ctx, path+"/exceptions", nil)
	job.FailuresUnread = err != nil
	for _, entry := range slices.Backward(reply.ExceptionHistory.Entries) {
		cause := entry
		// When the strategy gives up, the entry is Flink's "Recovery is suppressed", and the task's own comes with it.
		if entry.TaskName == "" && len(entry.ConcurrentExceptions) > 0 {
			cause = entry.ConcurrentExceptions[0]
		}
		job.Failures = append(job.Failures, reading.Failure{
			At: entry.Timestamp, Exception: cause.ExceptionName, Task: withoutSecrets(cause.TaskName),
		})
	}
	return err
}
