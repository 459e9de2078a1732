#!/usr/bin/env bash
# Usage: tests/cluster.sh [COMPOSE]
# Asks a real Kubernetes API server whether it would accept what compose builds for each example. The server and its
# etcd listen on loopback, keep their data in a temporary folder, and end with this script.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
compose=$(realpath "${1:-$repository/target/debug/compose}")
for program in etcd kube-apiserver kubectl openssl "$compose"; do
    command -v "$program" >/dev/null || { echo "$program is missing" >&2 && exit 2; }
done

work=$(mktemp -d)
servers=()
finish() {
    # Neither holds anything worth a slow, orderly stop.
    for server in "${servers[@]}"; do
        kill -KILL "$server" || true
        wait "$server" || true
    done 2>/dev/null
    rm -rf "$work"
}
trap finish EXIT

port=${CLUSTER_PORT:-23790}
store=http://127.0.0.1:$port peer=http://127.0.0.1:$((port + 1)) api_port=$((port + 2))
token=$(openssl rand -hex 16)
openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
echo "$token,tester,tester,system:masters" >"$work/tokens.csv"
cat >"$work/kubeconfig" <<END
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:$api_port", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: "$token"}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
END
kube() { kubectl --kubeconfig "$work/kubeconfig" --cache-dir "$work/cache" --request-timeout 30s "$@"; }

# Waits until the server that was started last passes a test. It has ended if its port was taken.
await() {
    local log=$1 deadline=$((SECONDS + 120))
    shift
    until "$@" >/dev/null 2>&1; do
        if ! kill -0 "${servers[-1]}" 2>/dev/null || ((SECONDS > deadline)); then
            tail -n 20 "$log" >&2
            echo "the server did not start; CLUSTER_PORT picks the first of three ports" >&2
            exit 2
        fi
        sleep 1
    done
}

etcd --data-dir "$work/etcd" --listen-client-urls "$store" --advertise-client-urls "$store" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" \
    >"$work/etcd.log" 2>&1 &
servers+=($!)
await "$work/etcd.log" grep "ready to serve client requests" "$work/etcd.log"

# No controller runs, so no namespace has the default account that the ServiceAccount plugin wants for a Pod.
kube-apiserver --etcd-servers "$store" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
    --endpoint-reconciler-type none --secure-port "$api_port" --cert-dir "$work" \
    --token-auth-file "$work/tokens.csv" --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 \
    --service-account-issuer test --service-account-key-file "$work/accounts.key" \
    --service-account-signing-key-file "$work/accounts.key" --disable-admission-plugins ServiceAccount \
    >"$work/apiserver.log" 2>&1 &
servers+=($!)
await "$work/apiserver.log" kube get --raw /readyz

accepted=0 refused=0
for page in "$repository"/examples/*/README.md; do
    cd "$(dirname "$page")"
    while read -ra words; do
        echo "${PWD##*/}: compose ${words[*]:1}"
        if ! "$compose" "${words[@]:1}" >"$work/output.yaml" 2>"$work/errors"; then
            # A page may show how kustomize fails.
            [[ ${words[0]} == kustomize ]] || { cat "$work/errors" >&2 && exit 1; }
            echo "  does not build, so there is nothing to apply"
            continue
        fi
        sed -n 's/^  namespace: //p' "$work/output.yaml" | while read -r namespace; do
            kube get namespace "$namespace" >/dev/null 2>&1 || kube create namespace "$namespace" >/dev/null
        done
        if kube apply --dry-run=server --validate=strict --filename "$work/output.yaml" 2>&1 | sed 's/^/  /'; then
            accepted=$((accepted + 1))
        else
            refused=$((refused + 1))
        fi
    done < <(sed -nE 's/^\$ ((compose|kustomize) build.*)/\1/p' README.md)
done
echo "$accepted builds accepted, $refused refused"
((accepted > 0 && refused == 0))
