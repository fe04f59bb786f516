# Prometheus alerts; add this file to rule_files. The first group needs the pool's metrics, and the
# second node_exporter's, with the textfile of `usagelog counts`.
groups:
  - name: usagelogd
    rules:
      # The shipped reclaim schedule lets the count pass 90% for a minute or two in every five.
      - alert: UsagelogQuotaNearlyFull
        expr: usagelogd_logs / usagelogd_logs_quota > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 90% of the quota of logs is in use on {{ $labels.instance }}
          description: At 100% new visitors are not recorded. See that usagelog-reclaim.timer runs.

      - alert: UsagelogSchemaRefusals
        expr: >
          increase(usagelogd_invalid_requests_total{
            reason=~"unknown_event|fields|unknown_value|retired_value"}[15m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The schema keeps refusing batches on {{ $labels.instance }} ({{ $labels.reason }})
          description: >
            The frontend may send an event or a value that events.json lacks. Each such batch is
            lost whole. Add it to the schema, and reload usagelogd.

      - alert: UsagelogRedisDown
        expr: usagelogd_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: usagelogd on {{ $labels.instance }} cannot use Redis
          description: Existing logs go on, but new visitors are not recorded. Run usagelog status.

      - alert: UsagelogLittleDisk
        expr: usagelogd_volume_free_bytes < 256 * 1024 * 1024
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Under 256 MiB is free for usage logs on {{ $labels.instance }}
          description: >
            A full volume records nothing. Run usagelog compact or usagelog reclaim, which both
            keep every count, or enlarge the volume.

      - alert: UsagelogWorkerRestarts
        expr: increase(usagelogd_worker_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker of usagelogd died or hung on {{ $labels.instance }}
          description: It has been replaced. The pool's diagnostics say how it ended.

  - name: usagelog-counts
    rules:
      - alert: UsagelogCountsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?usagelog\\.prom"} > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: The usage totals on {{ $labels.instance }} are over 15 minutes old
          description: See that usagelog-counts.timer runs, and what its service printed.

      # A failed scan rewrites the file with the earlier totals, so its age does not show this.
      - alert: UsagelogCountsFailing
        expr: '{__name__=~".+_usage_collector_scan_errors"} > 0'
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: usagelog counts cannot read everything on {{ $labels.instance }}
          description: The totals stay at their last good values. Run usagelog status.
