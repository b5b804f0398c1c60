#!/usr/bin/env bash
# What the core library gives to a program, and what it takes.
# Usage: symbols.sh SHARED_LIBRARY STATIC_LIBRARY
set -euo pipefail
status=0

# Fails the test if there is any input.
refuse() {
    local found
    found=$(cat)
    [[ -z $found ]] || { printf '%s:\n%s\n' "$1" "$found"; status=1; }
}

exported=$(nm --dynamic --defined-only --just-symbols "$1")
grep -qx vxk_conv3d <<<"$exported"
refuse "exported without the prefix" < <(grep -v '^vxk_' <<<"$exported")
refuse "global in the static library, without the prefix" \
    < <(nm --extern-only --defined-only --just-symbols "$2" | grep -v '^vxk_\|^__\|:$\|^$')
refuse "calls that print or end the process" \
    < <(nm --dynamic --undefined-only --just-symbols "$1" | grep -E '^(_?exit|abort|__assert_fail|printf|puts|perror|stdout)\b')
refuse "linked, though it must load without them" < <(readelf --dynamic "$1" | grep -iE 'NEEDED.*(opencl|clblast)')
exit $status
