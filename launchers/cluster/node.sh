#!/bin/sh
# Runs one Ray node until it is stopped, with marketsim's environment active.
#   node.sh head   OWN_ADDRESS              [options of ray start]
#   node.sh worker OWN_ADDRESS HEAD_ADDRESS [options of ray start]
set -eu
: "${RAY_AUTH_TOKEN:?set it to one random text on every node and for the launch; whoever has it can run code here}"
export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=
export RAY_worker_niceness=0 # On a busy node a niced gateway starves, and a call that times out is paid for.
unset OPENAI_API_KEY ANTHROPIC_API_KEY # The launch hands them to the gateway, and to nothing else.
role=$1 own=$2 port=${RAY_PORT:-6379}
shift 2

if [ "$role" = head ]; then
    # Unless this file is in its home folder, a head asks three clouds' metadata services where it runs.
    HOME=$(mktemp -d)
    echo '{}' >"$HOME/ray_bootstrap_config.yaml"
    exec ray start --block --head --port="$port" --node-ip-address="$own" --include-dashboard=false "$@"
fi
head=$1
shift
exec ray start --block --address="$head:$port" --node-ip-address="$own" "$@"
