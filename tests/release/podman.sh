# shellcheck shell=bash
# What the checks of containers share. podman's storage is in /cache, so layers are built once.
. tests/release/common.sh

export SITE_URL=http://127.0.0.1:8080 PROBES_URL=http://127.0.0.1:9478 BUILDAH_ISOLATION=chroot

# Configures podman to work with either version of cgroups, and without systemd.
start_podman() {
    mount -t tmpfs tmpfs /run
    mount --make-rshared /
    cat >/etc/containers/containers.conf <<'END'
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
[network]
network_backend = "netavark"
END
    printf '[storage]\ndriver = "overlay"\ngraphroot = "/cache/podman"\nrunroot = "/run/podman-storage"\n' \
        >/etc/containers/storage.conf
    remove_containers
    trap 'if (($?)); then show_containers; fi; remove_containers' EXIT
}

show_containers() {
    podman ps --all
    for container in $(podman ps --all --quiet); do podman logs --names --tail 20 "$container"; done
}

remove_containers() {
    for kind in pod container; do podman $kind rm --all --force --time 0; done
    podman volume rm --all --force
    podman secret rm --all
    podman network prune --force
    podman images --noheading --filter label=com.docker.compose.image.builder --format '{{.ID}}' |
        xargs -r podman rmi --force --no-prune
} >/dev/null

# Makes the image $1 of the system of that name, unless that has been done. Prints its tag.
import_system() {
    local image
    image=localhost/$1:$(stat -c %i-%W "/cache/$1")
    podman image exists "$image" ||
        tar -C "/cache/$1" -c . | podman import --quiet "${@:2}" - "$image" >/dev/null
    echo "$image"
}

# $1 is the fingerprint of the source.
build_image() {
    local base builder
    ! podman tag "localhost/usagelog:$1" usagelog:latest 2>/dev/null || return 0
    step "Building the image"
    base=$(import_system base)
    builder=$(import_system builder --change 'ENV CCACHE_DIR=/ccache' \
        --change 'ENV PATH=/usr/lib/ccache:/usr/sbin:/usr/bin')
    mkdir -p /cache/ccache
    quietly podman build --pull=never --layers --network host --volume /cache/ccache:/ccache \
        --build-arg "BASE=$base" --build-arg "BUILD_BASE=$builder" \
        --file conf/container/Containerfile --tag usagelog:new .
    podman images --noheading --format '{{.Repository}}:{{.Tag}}' localhost/usagelog |
        awk '/^localhost.usagelog:/ && !/:new$/' | xargs -r podman rmi >/dev/null
    podman tag usagelog:new usagelog:latest "usagelog:$1"
    podman untag usagelog:latest localhost/usagelog:new
    podman image prune --force >/dev/null
}

# Checks that every running container has the uid $1, no capabilities and a read-only root. A pod's
# infra container is left out.
expect_confined() {
    local pid pids
    pids=$(podman ps --format '{{.Pid}} {{.Names}}' | awk '!/-infra$/ { print $1 }')
    [[ $(wc -w <<<"$pids") -ge 4 ]]
    for pid in $pids; do
        grep -qP "^Uid:\t$1\t" "/proc/$pid/status"
        grep -qP '^CapEff:\t0+$' "/proc/$pid/status"
        awk '$2 == "/" { options = $4 } END { exit options !~ /^ro,/ }' "/proc/$pid/mounts"
    done
}

serves() { [[ $(curl -fsS "$PROBES_URL/$1") =~ (^|$'\n')"$2"($'\n'|$) ]]; }
is_ready() { serves api/event-log/readyz ok; }
counts_are() { serves counts "ttnn_visualizer_view_opened_total{view=\"graph\"} $1"; }
