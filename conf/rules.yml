# Prometheus recording rules for the totals of `usagelog counts`; add this file to rule_files.
# Each covers the last 7 days, and grafana-dashboard.json is built on them. They keep
# the label job, so that a hosted site and the exports of local installs can be told apart.
groups:
  - name: usagelog-weekly
    interval: 2m
    rules:
      # The one definition of use. Merely opening a view is not use.
      - record: usagelog:use:increase1w
        expr: round(sum by (job, view) (increase(ttnn_visualizer_view_engaged_total[1w])))

      - record: usagelog:opens:increase1w
        expr: round(sum by (job, view) (increase(ttnn_visualizer_view_opened_total[1w])))

      - record: usagelog:loads:increase1w
        expr: round(sum by (job, kind, source) (increase(ttnn_visualizer_report_loaded_total[1w])))

      - record: usagelog:load_failures:increase1w
        expr: >
          round(sum by (job, kind, reason_class) (
            increase(ttnn_visualizer_report_load_failed_total[1w])))

      - record: usagelog:tool_calls:increase1w
        expr: >
          round(sum by (job, tool, outcome) (increase(ttnn_visualizer_mcp_tool_called_total[1w])))

      - record: usagelog:sessions:increase1w
        expr: round(sum by (job) (increase(ttnn_visualizer_usage_collector_sessions_total[1w])))

      # The total counts each visitor once, so its rise is the newcomers.
      - record: usagelog:new_visitors:increase1w
        expr: round(sum by (job) (increase(ttnn_visualizer_usage_collector_visitors_total[1w])))
