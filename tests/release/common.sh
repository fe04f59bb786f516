# shellcheck shell=bash
# What the release checks share. They change the whole system, so only scripts/check-release runs
# them, in a root that it throws away.
set -euo pipefail

if [[ ! -e /etc/dpkg/dpkg.cfg.d/throwaway ]]; then
    echo "$0: run this with scripts/check-release" >&2
    exit 77
fi
trap 'echo "$0: line $LINENO failed: $BASH_COMMAND" >&2' ERR
set -E

step() { printf '\n== %s\n' "$1"; }

# Shows the output only if the command fails.
quietly() {
    "$@" >/tmp/output 2>&1 && return
    cat /tmp/output >&2
    return 1
}

install_packages() {
    quietly apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold "$@"
}

wait_until() {
    local deadline=$((SECONDS + 90))
    while ((SECONDS < deadline)); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.1
    done
    "$@"
}

# Finds the code block or inline command of the manual that contains the text $1, and runs it. $2 is
# the page, by default docs/cut-over.md.
follow() {
    local commands page=${2:-docs/cut-over.md}
    commands=$(awk -v RS='`+(sh\n)?' -v text="$1" 'NR % 2 == 0 && index($0, text)' "$page")
    [[ -n $commands ]]
    bash -euo pipefail -c "$commands"
}

as_pool() { runuser -u usagelog -g usagelog -G www-data -- "$@"; }

describe() { find "$@" -printf '%p %u %m %T@\n' -type f -exec md5sum {} \; | sort; }

use_ccache() { export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=/cache/ccache; }

# Posts one event to $SITE_URL, as the visitor $1 with the cookies in /tmp/$1. $2 is the view.
post() {
    local outcome
    outcome=$(curl -sS -b "/tmp/$1" -c "/tmp/$1" -o /dev/null \
        -w '%{http_code} %header{usage-outcome}' -H 'Content-Type: application/json' \
        -d '{"events":[{"event":"view_opened","details":{"view":"'"${2:-graph}"'"}}]}' \
        "${SITE_URL:-http://127.0.0.1}/api/event-log/events")
    [[ $outcome == '204 written' ]] || { echo "The post was answered: $outcome" >&2 && false; }
}

# start_pool and start_site run what is installed under the prefix $1. The pool runs as the user
# usagelog.
start_pool() {
    rm -f /tmp/pool.log
    as_pool env USAGE_SOCKET_GROUP=www-data "$1/bin/usagelogd" --daemon 2>&1 | tee /tmp/pool.log &
    wait_until grep ready /tmp/pool.log
}

stop_pool() {
    kill "$(sed -n 's/.*ready: pid \([0-9]*\).*/\1/p' /tmp/pool.log)"
    wait
}

start_site() {
    ln -sf ../usagelog/example-site.conf /etc/nginx/sites-enabled/default
    install -d -o usagelog -g usagelog /run/usagelog
    redis-server "$1/share/usagelog/redis.conf" --daemonize yes --dir /tmp
    wait_until redis-cli ping
    start_pool "$1"
    nginx
}

stop_nginx() {
    kill "$(</run/nginx.pid)"
    wait_until test ! -e /run/nginx.pid
}

record_through_nginx() {
    start_site "$1"
    post "visitor$RANDOM"
    grep -h 'event=view_opened .* view=graph' /data/usage/*/events.log
    [[ $(stat -c '%U %a' /data/usage/*/events.log | sort -u) == 'usagelog 600' ]]
    [[ $(usagelog ping) == ok ]]
    usagelog counts
    stop_nginx
    stop_pool
    redis-cli shutdown
}

# Builds a C program with nothing but pkg-config's flags, and runs it as a local user.
emit_from_c() {
    local home
    home=$(mktemp -d)
    usagelog schema gen c --output "$home/usage_events.h"
    # shellcheck disable=SC2046 # The flags are several words.
    cc -I"$home" -o "$home/emit" /tmp/emit.c $(pkg-config --cflags --libs usagelog)
    chown -R nobody "$home"
    runuser -u nobody -- env HOME="$home" "$home/emit"
    grep 'view=graph' "$home/.ttnn-visualizer/usage/events.log"
}

cp tests/release/emit.c /tmp
