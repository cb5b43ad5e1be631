#!/usr/bin/env bash
# Runs OpenSearch nodes on this machine's loopback address, for tests and benchmarks.
#
#   scripts/cluster.sh install DIR          fetch OpenSearch and its JDK with micromamba
#   scripts/cluster.sh start DIR [NODES]    start those that aren't running, and print their addresses
#   scripts/cluster.sh kill DIR NODE        end one without warning; they count from 1
#   scripts/cluster.sh stop DIR             end them all, and delete their data
#
# OpenSearch won't run as root, so root's nodes run as nobody, who has to be able to reach DIR.
set -euo pipefail

action=${1:?See the top of this script.} dir=$(realpath -m "${2:?Name a folder.}")
home=$dir/server/libexec/opensearch
first_port=${FINDRY_FIRST_PORT:-9470}

install() {
    [ -d "$home" ] || micromamba create --quiet -y -p "$dir/server" -c conda-forge opensearch=3.5.0 >&2
    mkdir -p "$home"/{plugins,extensions,logs}
    chmod a+w "$home/logs"
}

is_running() {
    [ -f "$1/pid" ] && grep -qs "path.conf=$1/config" "/proc/$(cat "$1/pid")/cmdline"
}

start_node() {
    local number=$1 count=$2 node=$dir/nodes/$1 as_user=()
    is_running "$node" && return
    mkdir -p "$node"/{config,data,logs,tmp}
    cp "$home"/config/{jvm.options,log4j2.properties} "$node/config"
    cat >"$node/config/opensearch.yml" <<END
cluster.name: findry-tests
node.name: node$number
path: {data: "$node/data", logs: "$node/logs"}
network.host: 127.0.0.1
http.port: $((first_port + number))
transport.port: $((first_port + 10 + number))
discovery.seed_hosts: [$(seq -s, -f '"127.0.0.1:%g"' $((first_port + 11)) $((first_port + 10 + count)))]
cluster.initial_cluster_manager_nodes: [$(seq -s, -f 'node%g' "$count")]
cluster.routing.allocation.disk.threshold_enabled: false
END
    if [ "$(id -u)" = 0 ]; then
        chown -R nobody "$node"
        as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    fi
    OPENSEARCH_JAVA_HOME=$dir/server/lib/jvm OPENSEARCH_PATH_CONF=$node/config \
        OPENSEARCH_TMPDIR=$node/tmp OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m" \
        "${as_user[@]}" "$home/bin/opensearch" </dev/null >"$node/output" 2>&1 &
    echo $! >"$node/pid"
}

start() {
    local count=$1 health
    for number in $(seq "$count"); do start_node "$number" "$count"; done
    health="http://127.0.0.1:$((first_port + 1))/_cluster/health?wait_for_status=green&wait_for_nodes=$count"
    for _ in $(seq 150); do
        if curl --silent --fail --noproxy '*' --output /dev/null "$health&timeout=2s&cluster_manager_timeout=2s"; then
            seq -s, -f 'http://127.0.0.1:%g' $((first_port + 1)) $((first_port + count))
            return
        fi
        sleep 2
    done
    tail -n 20 "$dir"/nodes/*/output >&2
    return 1
}

end_node() {
    if is_running "$1"; then kill -KILL "$(cat "$1/pid")"; fi
    while is_running "$1"; do sleep 0.1; done
}

case $action in
install) install ;;
start) start "${3:-1}" ;;
kill) end_node "$dir/nodes/${3:?Name a node.}" ;;
stop)
    for node in "$dir"/nodes/*; do end_node "$node"; done
    rm -rf "$dir/nodes"
    ;;
*) echo "Unknown action: $action" >&2 && exit 2 ;;
esac
