#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh [TARGET...] [-LIBFUZZER_FLAG...]
# Builds the fuzzer, and runs each target (by default all) for ten minutes. It stops at the first finding.
set -euo pipefail

# cargo runs this script in place of rustc for the workspace's crates, so that only they are instrumented.
if [[ ${1-} == *rustc ]]; then
    exec "$@" --cfg fuzzing -C opt-level=1 -C codegen-units=64 -C lto=off -C debug-assertions -C overflow-checks \
        -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=3 \
        -Cllvm-args=-sanitizer-coverage-{inline-8bit-counters,pc-table,trace-compares}
fi

cd "$(dirname "$0")/../.."
work=${CARGO_TARGET_DIR:-target}/fuzz
targets=() flags=()
for argument in "$@"; do
    if [[ $argument == -* ]]; then flags+=("$argument"); else targets+=("$argument"); fi
done
((${#targets[@]})) || targets=(yaml edits paths selectors texts patches builds)

# Writes a seed for each string in some unit tests and each neighbour of it, since a test keeps its inputs together.
seed_from_strings() {
    local folder=$1 previous='' text count=0
    shift
    while IFS= read -r text; do
        text=${text:1:-1} count=$((count + 1))
        printf '%b\n%b' "$text" "$previous" >"$folder/$count-a"
        printf '%b\n%b' "$previous" "$text" >"$folder/$count-b"
        previous=$text
    done < <(grep -ohE '"([^"\\]|\\.)*"' "$@" | sed 's/\\"/"/g; s/\\[ux]/\\&/g')
}

seed() {
    local folder=$2 source=engine/src case
    case $1 in
    yaml | edits)
        seed_from_strings "$folder" engine/yaml/tests/yaml/*.rs
        awk -v folder="$folder" '/^-- / { close(file); file = /^-- in\// ? folder "/file-" NR : ""; next }
            file { print > file }' tests/cases/*/*.txtar
        ;;
    paths) seed_from_strings "$folder" $source/field/tests.rs ;;
    selectors) seed_from_strings "$folder" $source/{label_selector,pattern,image}.rs ;;
    texts) seed_from_strings "$folder" $source/{template,expansion,remote/address,generated/tests}.rs ;;
    patches) seed_from_strings "$folder" $source/patch/tests/*.rs ;;
    builds)
        for case in tests/cases/*/*.txtar; do
            sed -n '/^-- out\//q; /^-- cmd --$/,$p' "$case" >"$folder/${case//\//-}"
        done
        ;;
    *) echo "there is no target $1" >&2 && exit 2 ;;
    esac
}

RUSTC_WORKSPACE_WRAPPER=$PWD/tests/fuzz/run.sh \
    cargo build --release --workspace --bin fuzz --features compose-fuzz/libfuzzer --target-dir "$work"
grep -oE '"[A-Za-z0-9]+"' spec/composition.schema.json | sort -u >"$work/words"

for target in "${targets[@]}"; do
    mkdir -p "$work"/{seeds,corpus,findings}/"$target"
    seed "$target" "$work/seeds/$target"
    words=() length=512
    [[ $target != builds ]] || words=(-dict="$work/words") length=6000
    env -i FUZZ_TARGET="$target" "$work/release/fuzz" -max_total_time=600 -max_len=$length -timeout=5 \
        -rss_limit_mb=1000 -print_final_stats=1 -artifact_prefix="$work/findings/$target/" \
        "${words[@]}" "${flags[@]}" "$work"/{corpus,seeds}/"$target"
done
