# Alert rules for Apache Flink 1.18 to 2.2, scraped from its Prometheus reporter.
# After a change, rehearse them: flinksim alerts SCENARIO --rules flink-rules.yml
#
# P0 pages someone now, P1 needs a look today, and P2 is a ticket.
#
# Errors that a job catches and swallows show in no Flink metric, so no rule here can see them. Count them in a metric
# of your own, and alert on that.
groups:
  - name: flink
    rules:
      - record: job_name:flink_lag_records:sum
        expr: sum by (namespace, job_name) (flink_taskmanager_job_task_operator_pendingRecords)

      - record: task_name:flink_source_records:rate1m
        expr: |
          sum by (namespace, job_name, task_name) (
            flink_taskmanager_job_task_operator_numRecordsOutPerSecond
            and flink_taskmanager_job_task_operator_pendingRecords
          )

      - record: job_name:flink_source_records:rate1m
        expr: sum by (namespace, job_name) (task_name:flink_source_records:rate1m)

      # Lag as seconds of the last hour's throughput, so that one threshold suits every job. The lag series vanish in
      # each restart, and last_over_time() bridges that.
      - record: job_name:flink_lag:seconds
        expr: |
          last_over_time(job_name:flink_lag_records:sum[2m])
          / clamp_min(avg_over_time(job_name:flink_source_records:rate1m[1h]), 1)

      - record: task_name:flink_back_pressured_ms:max
        expr: max by (namespace, job_name, task_name) (flink_taskmanager_job_task_backPressuredTimeMsPerSecond)

      # A job that has ended has no series, and one that waits for slots is RUNNING without tasks. A job that you
      # retire fires for a day: silence it.
      - alert: FlinkJobDown
        expr: |
          (
            group by (namespace, job_name) (last_over_time(flink_jobmanager_job_uptime[1d]))
            unless on (namespace, job_name) flink_taskmanager_job_task_numRecordsIn
          )
          or on () absent(flink_jobmanager_job_uptime)
        for: 2m
        labels: {priority: P0, severity: critical}
        annotations:
          summary: 'Flink job {{ $labels.job_name }} has ended or has no tasks.'
          first_look: The job's state and last exception in Flink's UI. If it is RUNNING, compare the free slots with its need.

      - alert: FlinkRestartLoop
        expr: max by (namespace, job_name) (changes(flink_jobmanager_job_numRestarts[15m])) >= 3
        labels: {priority: P0, severity: critical}
        annotations:
          summary: 'Flink job {{ $labels.job_name }} has restarted at least {{ $value }} times in 15 minutes.'
          first_look: The oldest entry of the exception history, and then the dependency that it names.

      - alert: FlinkLastingLag
        expr: job_name:flink_lag:seconds > 60
        for: 3m
        keep_firing_for: 2m
        labels: {priority: P0, severity: critical}
        annotations:
          summary: 'Flink job {{ $labels.job_name }} is {{ $value | humanizeDuration }} behind its input.'
          first_look: Whether the lag is falling. If not, the first task that is busy and not back-pressured.

      # KafkaSource notes its lag only when it fetches, so FlinkLastingLag cannot see a source that is blocked outright.
      # The rate takes the first minute to fall to 0.
      - alert: FlinkSourceBlocked
        expr: task_name:flink_source_records:rate1m == 0 and task_name:flink_back_pressured_ms:max > 900
        for: 2m
        keep_firing_for: 5m
        labels: {priority: P0, severity: critical}
        annotations:
          summary: 'Task {{ $labels.task_name }} of Flink job {{ $labels.job_name }} is blocked, and has read nothing for 3 minutes.'
          first_look: A thread dump of the first task downstream that is busy and not back-pressured.

      # Failures include the triggers that Flink refuses while some task is not running.
      - alert: FlinkCheckpointsFailing
        expr: max by (namespace, job_name) (changes(flink_jobmanager_job_numberOfFailedCheckpoints[15m])) >= 3
        labels: {priority: P1, severity: warning}
        annotations:
          summary: 'At least {{ $value }} checkpoints of Flink job {{ $labels.job_name }} have failed in 15 minutes.'
          first_look: The failure's cause in the checkpoint history. Expiry points to back pressure, an I/O error to the storage.

      # It asks for a checkpoint that is stuck or has failed, so that it suits any checkpoint interval.
      - alert: FlinkNoCompletedCheckpoint
        expr: |
          group by (namespace, job_name) (
            changes(flink_jobmanager_job_numberOfCompletedCheckpoints[5m]) == 0
            and (
              min_over_time(flink_jobmanager_job_numberOfInProgressCheckpoints[5m]) > 0
              or changes(flink_jobmanager_job_numberOfFailedCheckpoints[5m]) > 0
            )
          )
        keep_firing_for: 5m
        labels: {priority: P1, severity: warning}
        annotations:
          summary: 'Flink job {{ $labels.job_name }} has completed no checkpoint for 5 minutes or more.'
          first_look: The subtasks that have not acknowledged the newest checkpoint, and their start delay.

      - alert: FlinkBackPressure
        expr: task_name:flink_back_pressured_ms:max > 500
        for: 10m
        labels: {priority: P2, severity: low}
        annotations:
          summary: 'Task {{ $labels.task_name }} of Flink job {{ $labels.job_name }} is back-pressured most of the time.'
          first_look: The first task downstream that is busy and not back-pressured, and whether one subtask stands out.

      # A job that is only a little too slow takes long to reach the threshold of FlinkLastingLag.
      - alert: FlinkFallingBehind
        expr: job_name:flink_lag:seconds > 1
        for: 3m
        labels: {priority: P2, severity: low}
        annotations:
          summary: 'Flink job {{ $labels.job_name }} has not caught up with its input for 3 minutes.'
          first_look: The input rate against yesterday's, and the busy time of each task.

      # Flink 1.18 has no collector "All".
      - alert: FlinkGarbageCollection
        expr: |
          rate(flink_taskmanager_Status_JVM_GarbageCollector_All_Time[5m]) > 100
          or rate(flink_taskmanager_Status_JVM_GarbageCollector_G1_Old_Generation_Time[5m]) > 100
        for: 5m
        labels: {priority: P2, severity: low}
        annotations:
          summary: 'Flink TaskManager {{ $labels.tm_id }} spends over a tenth of its time collecting garbage.'
          first_look: Its heap after a full collection, and the state size of the subtasks that it runs.
