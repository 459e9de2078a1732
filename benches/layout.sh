#!/usr/bin/env bash
# Usage: benches/layout.sh COMPOSE DIR... > cli/layout.ld
# Writes the linker script that puts the functions of a typical build side by side. It builds each DIR under valgrind with
# a release binary. A function that is missing from the script, or is no longer there, costs a little time and nothing else.
set -euo pipefail

compose=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The functions that more than one root used, the most used first.
for root in "$@"; do
    valgrind --quiet --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$work/calls" \
        "$compose" build "$root" >/dev/null 2>&1
    sed -nE "s/^fn=([^'.]|$)/\1/p" "$work/calls" | sed -E "s/('[0-9]+|\.llvm\.[0-9]+)+$//" | sort -u
done | sort | uniq -c | sort -s -k1,1rn | awk '$1 > 1 { print $2 }' >"$work/used"
nm --defined-only --print-file-name "$(cc -print-file-name=libc.a)" >"$work/libc" 2>/dev/null
nm --defined-only "$compose" >"$work/all"

cat <<'END'
/* Written by benches/layout.sh. */
SECTIONS {
/* src/allocator.rs starts mimalloc when it is needed, and the end of the process frees its memory. */
/DISCARD/ : { *libmimalloc*(.init_array* .fini_array*) }
/* The functions that most builds use come first. */
.text.common : {
*(.text.startup .text.startup.*)
*crt1.o(.text) *crtbegin*.o(.text) *libgcc_eh.a:unwind-dw2-fde*.o(.text)
END
awk '
    # The hashes in a name change with every compiler, and long names are cut short.
    function loose(name) {
        sub(/\.llvm\.[0-9]+$/, "", name)
        if (name ~ /^_ZN/) sub(/17h[0-9a-f]+E$/, "17h", name)
        if (name ~ /^_R/) gsub(/Cs[0-9A-Za-z]+_/, "Cs*_", name)
        return substr(name, 1, 160)
    }
    function rule(name) { return "*(.text." name "* .text.unlikely." name "*)" }
    function once(line) { if (!seen[line]++) print line }
    FILENAME ~ /libc$/ { split($1, place, ":"); if ($2 ~ /[TtWi]/) member[$3] = place[2]; next }
    FILENAME ~ /all$/ { copies[loose($3)]++; next }
    /^(_ZN|_R|_?mi_)/ {
        # A generic function has many copies that differ only in their hashes, and few of them are used.
        if (copies[loose($1)] > 4 && /^_ZN/) { once(rule($1)); later[count++] = rule(loose($1)) } else once(rule(loose($1)))
        next
    }
    $1 in member {
        once("*libc.a:" member[$1] "(.text .text.*)")
        # valgrind hides AVX-512, so a real run may take another variant of a string function.
        if (sub(/-avx.*/, "", member[$1])) once("*libc.a:" member[$1] "-evex*(.text.*) *libc.a:" member[$1] "-avx512*(.text.*)")
        next
    }
    /^[A-Za-z][A-Za-z0-9_]*$/ && $1 in copies { once("*(.text." $1 " .text.exit." $1 ")") }
    END { for (at = 0; at < count; at++) once(later[at]) }
' "$work/libc" "$work/all" "$work/used"
echo "} } INSERT BEFORE .text;"
