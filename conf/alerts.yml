# Prometheus alerts, for the jobs in prometheus.yml. The first group needs the pool's metrics, the
# second blackbox_exporter's, and the third the totals that `usagelog maintain --metrics` writes. No
# alert fires merely because there are no events, so a quiet site raises none. The manual's page
# "Monitoring" has the cure for each. On a site with little traffic, every gap between two lost
# batches would restart the `for` timer. So the parts with `offset 1h` also fire if there was a loss
# in each of the last two hours.
groups:
  - name: usagelogd
    rules:
      # The scrape goes through nginx and the socket, as batches do.
      - alert: UsagelogPoolDown
        expr: up{job="usagelogd"} == 0 or absent(up{job="usagelogd"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot scrape usagelogd {{ $labels.instance }}
          description: >
            The pool is stopped, or nginx cannot open its socket; usagelog status --url says
            which. If it finds no problem, check the job usagelogd.

      # The second part is for a site whose few batches all fail.
      - alert: UsagelogBatchesFailing
        expr: >
          sum without (outcome) (
            increase(usagelogd_requests_total{outcome=~"unavailable|log_full"}[10m])) > 0
          or sum without (outcome) (
            increase(usagelogd_requests_total{outcome=~"unavailable|log_full"}[2h])) > 2.5
          unless ignoring (outcome) increase(usagelogd_requests_total{outcome="written"}[2h]) > 0
          or sum without (outcome) (
            increase(usagelogd_requests_total{outcome=~"unavailable|log_full"}[1h])) > 0
          and sum without (outcome) (
            increase(usagelogd_requests_total{outcome=~"unavailable|log_full"}[1h] offset 1h)) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Batches keep getting 503 or log_full on {{ $labels.instance }}
          description: Their events are lost. usagelog status gives the cause.

      # The `unless` leaves out a quota that stays full, which has an alert of its own.
      - alert: UsagelogNewcomersLimited
        expr: >
          (
            increase(usagelogd_requests_total{outcome=~"creation_limited|quota_full"}[10m]) > 0
            or increase(usagelogd_requests_total{outcome=~"creation_limited|quota_full"}[1h]) > 0
            and increase(usagelogd_requests_total[1h] offset 1h) > 0
          ) unless ignoring (outcome)
            max_over_time((min_over_time(usagelogd_logs[10m]) >= usagelogd_logs_quota)[1h:1m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: New visitors keep being refused on {{ $labels.instance }} ({{ $labels.outcome }})
          description: >
            usagelog status names the setting to raise, and a value. Behind a load balancer they
            share one address until http.conf names the balancer.

      - alert: UsagelogCookiesNotReturning
        expr: usagelogd_cookies_not_returning == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Browsers do not send their ID back to {{ $labels.instance }}
          description: >
            Visitors are counted again and again, or not at all. A Secure cookie over HTTP does
            that, and so does a proxy that drops cookies. Run usagelog status.

      - alert: UsagelogRetentionOverdue
        expr: usagelogd_retention_overdue_logs > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Raw lines are being kept for longer than promised on {{ $labels.instance }}
          description: See that usagelog-maintain is running, and what it has printed.

      - alert: UsagelogRecordingOff
        expr: usagelogd_recording_enabled == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Recording has been left off on {{ $labels.instance }}
          description: Run usagelog enable, or unset USAGE_RECORDING_DISABLED and reload.

      # Between rounds of reclaim the count may pass 90% for a minute or two.
      - alert: UsagelogQuotaNearlyFull
        expr: >
          usagelogd_logs / usagelogd_logs_quota > 0.9
          unless min_over_time(usagelogd_logs[5m]) >= usagelogd_logs_quota
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 90% of the quota of logs is in use on {{ $labels.instance }}
          description: At 100% new visitors are not recorded. See that usagelog-maintain is running.

      - alert: UsagelogQuotaFull
        expr: usagelogd_logs >= usagelogd_logs_quota
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The quota of logs is full on {{ $labels.instance }}
          description: New visitors are not recorded. See that usagelog-maintain is running.

      # A pool that skips local-only events still refuses a batch that has nothing else. That is
      # harmless, so the `unless` leaves such a pool's refusals out.
      - alert: UsagelogSchemaRefusals
        expr: >
          (
            increase(usagelogd_invalid_requests_total{
              reason=~"unknown_event|fields|unknown_value|retired_value|local_only"}[15m]) > 0
            or increase(usagelogd_invalid_requests_total{
              reason=~"unknown_event|fields|unknown_value|retired_value|local_only"}[1h]) > 0
            and increase(usagelogd_invalid_requests_total[1h] offset 1h) > 0
          ) unless ignoring (event)
            increase(usagelogd_skipped_events_total{reason="local_only"}[1d]) > 0
          or increase(usagelogd_skipped_events_total{reason!="local_only"}[15m]) > 0
          or increase(usagelogd_skipped_events_total{reason!="local_only"}[1h]) > 0
          and increase(usagelogd_skipped_events_total[1h] offset 1h) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The schema keeps refusing events on {{ $labels.instance }} ({{ $labels.reason }})
          description: >
            The frontend sends something that events.json lacks. Without USAGE_SKIP_UNKNOWN, each
            such batch is lost whole. Run usagelog schema import, and reload usagelogd. For
            local_only, set USAGE_SKIP_UNKNOWN=true.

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
            A full volume records nothing. Enlarge it, or remove other files from it. usagelog
            status says how much the logs take, and how to free that.

      - alert: UsagelogWorkerRestarts
        expr: increase(usagelogd_worker_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker of usagelogd died or hung on {{ $labels.instance }}
          description: It has been replaced. The pool's diagnostics say how it ended.

  - name: usagelog-route
    rules:
      # The `unless` leaves out a 502 while the pool is down, which has an alert of its own. The
      # last part looks for nginx's own 429s, which the pool's metrics cannot show.
      - alert: UsagelogRouteDown
        expr: >
          probe_success{job="usagelog-route"} == 0
          unless (probe_http_status_code == 502 and on () up{job="usagelogd"} == 0)
          or up{job="usagelog-route"} == 0
          or count_over_time((probe_http_status_code{job="usagelog-route"} == 429)[30m:30s]) >= 3
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The probe of {{ $labels.instance }} does not reach usagelogd
          description: >
            usagelog status --url names the file to edit. If it finds no problem, check
            blackbox_exporter. If the probe gets 429 at times, see the real_ip lines and the rate in
            http.conf.

  - name: usagelog-counts
    rules:
      # A metric's name starts with its schema's `service`, and one exporter may serve several.
      # Prometheus drops the name from a result, so these rules copy its start to a label.
      - record: usagelog:sessions:by_prefix
        expr: >
          label_replace({__name__=~".+_usage_collector_sessions_total"},
            "prefix", "$1", "__name__", "(.+)_usage_collector_.+")

      - record: usagelog:malformed_lines:by_prefix
        expr: >
          label_replace({__name__=~".+_usage_collector_parse_errors_total"},
            "prefix", "$1", "__name__", "(.+)_usage_collector_.+")

      # The first part finds old totals. The second names the host for up to 6 hours after its file
      # has gone. The third cannot name the host, but fires for as long as there are no totals.
      - alert: UsagelogCountsStale
        expr: >
          time() - label_replace({__name__=~".+_usage_collector_last_success_timestamp_seconds"},
            "prefix", "$1", "__name__", "(.+)_usage_collector_.+") > 15 * 60
          or on (instance)
          time() - max_over_time(node_textfile_mtime_seconds{file=~"(.*/)?usagelog\\.prom"}[6h])
          > 15 * 60
          or on () absent_over_time({__name__=~".+_usage_collector_scan_errors"}[15m])
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The usage totals are missing or over 15 minutes old {{ $labels.instance }}
          description: >
            See that usagelog-maintain is running, what it has printed, and that node_exporter or
            nginx can read the file.

      - alert: UsagelogTotalsFell
        expr: resets(usagelog:sessions:by_prefix[6h]) > 0
        labels: {severity: critical}
        annotations:
          summary: The total of sessions has fallen on {{ $labels.instance }}
          description: >
            The ledger or some logs have gone, or the schema no longer accepts their lines. Stop
            usagelog-maintain, and run usagelog status.

      # The number of malformed lines falls when the schema is corrected. increase() would take that
      # for a counter's reset and report a rise, so this compares with the hour's minimum.
      - alert: UsagelogMalformedLines
        expr: >
          usagelog:malformed_lines:by_prefix
          > min_over_time(usagelog:malformed_lines:by_prefix[1h])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More lines are malformed, and in no total, on {{ $labels.instance }}
          description: >
            If the schema was edited, usagelog schema diff OLD NEW shows what broke stored lines.
            Otherwise something else writes to the logs, or a batch was torn.

      - alert: UsagelogCountsFailing
        expr: >
          label_replace({__name__=~".+_usage_collector_scan_errors"},
            "prefix", "$1", "__name__", "(.+)_usage_collector_.+") > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: usagelog counts cannot read everything on {{ $labels.instance }}
          description: The totals stay at their last good values. Run usagelog status.
