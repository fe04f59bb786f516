# A whole site: `docker compose up -d` in this directory. docs/install.md has the variables.
name: usagelog

x-part: &part
  image: usagelog
  pull_policy: never
  user: ${USAGELOG_USER:-10001:10001}
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped

# Only nginx has a network. The other parts meet through the sockets in the volume `run`.
x-offline-part: &offline-part
  <<: *part
  network_mode: none
  depends_on:
    prepare: {condition: service_completed_successfully}

services:
  # Builds the image, and gives a new site its root and its key.
  prepare:
    <<: *part
    build:
      context: ../..
      dockerfile: conf/container/Containerfile
      args: [BASE]
    command: [usagelog-site, prepare]
    restart: "no"
    network_mode: none
    volumes: [data:/data, key:/key]

  nginx:
    <<: *part
    command: [usagelog-site, nginx]
    stop_signal: SIGQUIT
    environment:
      VISUALIZER: ${VISUALIZER:-visualizer:8000}
      TRUSTED_PROXIES: ${TRUSTED_PROXIES:-}
      REPORT_LOGINS: ${REPORT_LOGINS:-}
    ports:
      - ${SITE_PORT:-8080}:8080
      - ${PROBES_PORT:-127.0.0.1:9478}:9478
    tmpfs: ["/tmp:mode=1777"]
    volumes: [run:/run/usagelog:ro, figures:/var/lib/usagelog:ro]
    depends_on: [pool]

  pool:
    <<: *offline-part
    command: [usagelogd, --watch]
    healthcheck:
      test: [CMD, usagelog, ping]
    volumes: [./config:/etc/usagelog:ro, data:/data, key:/key:ro, run:/run/usagelog]

  maintain:
    <<: *offline-part
    command: [usagelog, maintain, --metrics, /var/lib/usagelog/usagelog.prom,
              --report, /var/lib/usagelog/usage.html, --sealed,
              --marks, /etc/usagelog/releases.txt]
    volumes: [./config:/etc/usagelog:ro, data:/data, figures:/var/lib/usagelog]

  redis:
    <<: *offline-part
    command: [usagelog-site, redis]
    volumes: [run:/run/usagelog]

  # Your image of the visualizer, started by `--profile visualizer`. It should listen on port 8000,
  # and take its SECRET_KEY from /key/secret.key.
  visualizer:
    profiles: [visualizer]
    image: ${VISUALIZER_IMAGE:-ttnn-visualizer}
    user: ${USAGELOG_USER:-10001:10001}
    restart: unless-stopped
    environment:
      SERVER_MODE: "true"
    volumes: [key:/key:ro]
    depends_on:
      prepare: {condition: service_completed_successfully}

volumes:
  data:     # the root: the logs and the ledger
  key:
  figures:  # the metrics and the report, which maintain can make again if they are lost
  run:
