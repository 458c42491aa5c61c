#!/usr/bin/env bash
# A cluster on loopback, for the benchmark scripts that source this.
# shellcheck source=bench/timing.sh
source "$(dirname "${BASH_SOURCE[0]}")/timing.sh"
export XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache

address=127.0.0.1:17465
nodes=()
producer_options=()
declare -A cpus=()
start() {
    taskset -c "${cpus[$1]-0-$(($(nproc) - 1))}" pressfeed "$@" 2>>"$work/nodes.log" &
    nodes+=($!)
}
stop() {
    ((${#nodes[@]} == 0)) || { kill -KILL "${nodes[@]}"; wait; } 2>/dev/null
    nodes=()
}
trap 'stop; rm -rf "$work"' EXIT
status() { pressfeed status --scheduler "$address" --json | jq -e "$1"; }
await() { until status "$1" >/dev/null; do sleep "${2:-0.05}"; done; }
# start_cluster CONSUMERS SCHEDULER_OPTION...
start_cluster() {
    local n
    start scheduler --listen "${address%,*}" "${@:2}"
    start producer --scheduler "$address" "${producer_options[@]}"
    await '.nodes | length == 1'
    for ((n = 1; n <= $1; n++)); do start consumer --name "c$n" --scheduler "$address" --format null; done
    await ".nodes | length == $1 + 1"
}
ended='all(.jobs[]; .state | IN("done", "failed"))'

submit_and_wait() { pressfeed "$@" --detach && await "$ended"; }
