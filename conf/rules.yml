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

      # One rule for each of the schema's features. The label `against` is the kind of report that
      # must be loaded before the feature can be used, or "all". Local installs do not export these
      # events, so only a hosted site's job has them.
      - record: usagelog:features:increase1w
        labels: {feature: perf_chart_viewed, against: performance}
        expr: >
          round(sum by (job, chart) (
            increase(ttnn_visualizer_perf_chart_viewed_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: perf_table_option_toggled, against: performance}
        expr: >
          round(sum by (job, option) (
            increase(ttnn_visualizer_perf_table_option_toggled_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: perf_comparison_used, against: performance}
        expr: >
          round(sum by (job, report_count_bucket) (
            increase(ttnn_visualizer_perf_comparison_used_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: npe_playback_started, against: npe}
        expr: >
          round(sum by (job) (
            increase(ttnn_visualizer_npe_playback_started_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: npe_mode_changed, against: npe}
        expr: >
          round(sum by (job, mode) (
            increase(ttnn_visualizer_npe_mode_changed_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: mlir_file_loaded, against: mlir}
        expr: >
          round(sum by (job, format) (
            increase(ttnn_visualizer_mlir_file_loaded_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: mlir_split_view_used, against: mlir}
        expr: >
          round(sum by (job) (
            increase(ttnn_visualizer_mlir_split_view_used_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: drilldown_opened, against: all}
        expr: >
          round(sum by (job, target) (
            increase(ttnn_visualizer_drilldown_opened_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: filter_used, against: all}
        expr: >
          round(sum by (job, surface) (
            increase(ttnn_visualizer_filter_used_total[1w])))

      - record: usagelog:features:increase1w
        labels: {feature: remote_connection_test}
        expr: >
          round(sum by (job, result) (
            increase(ttnn_visualizer_remote_connection_test_total[1w])))

      - record: usagelog:sessions:increase1w
        expr: round(sum by (job) (increase(ttnn_visualizer_usage_collector_sessions_total[1w])))

      # The total counts each visitor once, so its rise is the newcomers.
      - record: usagelog:new_visitors:increase1w
        expr: round(sum by (job) (increase(ttnn_visualizer_usage_collector_visitors_total[1w])))
