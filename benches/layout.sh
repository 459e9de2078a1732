#!/usr/bin/env bash
# Usage: benches/layout.sh COMPOSE DIR... > cli/layout.ld
# Writes the linker script that puts the functions of a typical build side by side. It builds each DIR under valgrind with
# a release binary. A function that is missing from the script, or is no longer there, costs a little time and nothing else.
set -euo pipefail

compose=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "/* Written by benches/layout.sh. The functions that most builds use come first. */"
echo "SECTIONS { .text.common : {"
echo "*(.text.startup .text.startup.*)"
for root in "$@"; do
    valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$work/calls" \
        "$compose" build "$root" >/dev/null 2>&1
    # The hashes in a name change with every compiler, and long names are cut short.
    sed -nE 's/^fn=(_ZN|_R|_?mi_)/\1/p' "$work/calls" |
        sed -E "s/('[0-9]+|\.llvm\.[0-9]+)+$//; s/17h[0-9a-f]{16}E$/17h/; /^_R/s/Cs[0-9A-Za-z]+_/Cs*_/g" | cut -c1-160 | sort -u
done | sort | uniq -c | sort -s -k1,1rn | awk '$1 > 1 { print "*(.text." $2 "*)" }'
echo "} } INSERT BEFORE .text;"
