# The scrape configuration that alerts.yml assumes. Merge it into your own, and keep the names of
# the first two jobs. With a BASE_PATH, put it in front of both /api/ paths.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [alerts.yml, rules.yml]

scrape_configs:
  # The pool's metrics, through nginx's probes.conf. List each host that has a pool.
  - job_name: usagelogd
    metrics_path: /api/event-log/metrics
    static_configs:
      - targets: [127.0.0.1:9478]

  # The route as visitors reach it, tried by blackbox_exporter with the module in blackbox.yml.
  - job_name: usagelog-route
    metrics_path: /probe
    params: {module: [usagelog_route]}
    static_configs:
      - targets: [https://visualizer.example/api/event-log/events]
    relabel_configs:
      - {source_labels: [__address__], target_label: __param_target}
      - {source_labels: [__address__], target_label: instance}
      - {target_label: __address__, replacement: "127.0.0.1:9115"}

  # node_exporter, with the textfile of `usagelog maintain`. If you have none, scrape /counts at
  # 127.0.0.1:9478 instead.
  - job_name: node
    static_configs:
      - targets: [127.0.0.1:9100]
