#!/usr/bin/env bash
# Installs a build, moves it, and builds programs against it outside the tree: the manual's C examples and a C++
# program, through the CMake package and through pkg-config, with the shared and with the static library.
# Usage: install.sh BUILD_FOLDER LIBDIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$1" --prefix "$work/elsewhere" >/dev/null
mv elsewhere prefix
libraries=$work/prefix/$2

cp -r "$here/consumer" .
(cd "$here/../.." && cp --parents host/cli/demo/unet.onnx "$work")
# A page's whole program is the block that starts with an include.
extract_program() { sed -n '/^#include <stdio.h>$/,/^}$/p' "$here/../../$1" >"consumer/$2.c"; }
extract_program README.md readme
extract_program docs/graphs.md graph

# An example states its output in a comment: "// prints 1 2 3". Takes the program, and its source's name.
check_example() {
    local printed
    printed=$("$1")
    echo "$1: $printed"
    [[ $printed == "$(sed -n 's|.*// prints ||p' "consumer/${2:-readme}.c")" ]]
}

cmake -S consumer -B built -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build built
for library in voxkern voxkern_static; do
    check_example "built/readme_$library"
    "built/cpp_$library"
done

export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra shared <<<"${CFLAGS:-} $(pkg-config --cflags --libs voxkern)"
read -ra static <<<"${CFLAGS:-} $(pkg-config --cflags --libs --static voxkern)"
"$CC" consumer/readme.c -o readme_shared "${shared[@]}"
"$CC" consumer/readme.c -o readme_static "${static[@]/-lvoxkern/-l:libvoxkern.a}"
LD_LIBRARY_PATH=$libraries check_example ./readme_shared
check_example ./readme_static
"$CC" consumer/graph.c -o graph "${shared[@]}"
LD_LIBRARY_PATH=$libraries check_example ./graph graph

for header in prefix/include/voxkern/*.h; do
    "$CC" -std=c11 -pedantic-errors -Wall -Wextra -Werror -fsyntax-only -Iprefix/include "$header"
done
prefix/bin/voxkern devices
"$here/segment.sh" "$work/prefix/bin/voxkern" "$1/bin/voxkern"
