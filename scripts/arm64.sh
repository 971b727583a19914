#!/bin/bash
# Usage: arm64.sh BUILD_DIR
#
# Cross-builds everything for arm64, and runs it under qemu-user in a root of this Debian release's
# arm64 packages. Its checksums and exact figures must be those of the native build.
set -euo pipefail
unset MAKEFLAGS MAKELEVEL BUILD

native=$(realpath "$1")
cross=$1/arm64
root=$native/roots/arm64
packages=libc6-dev,libstdc++6,libjansson-dev,libxxhash-dev,libcsv-dev,libelf-dev,libdw-dev,zlib1g-dev
packages+=,libzstd-dev,libbenchmark-dev,libcmocka-dev,libunwind8,libjemalloc2,libmimalloc-dev,libtcmalloc-minimal4
packages+=,dash,gnuplot-nox,fonts-dejavu-core

unpack_root() {
    rm -rf "$root"
    mkdir -p "$root"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$packages" \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$root"
    # The linker follows these from outside the root.
    find "$root" -name '*.so' -lname '/*' -print0 | while read -rd '' link; do
        ln -sfr "$root$(readlink "$link")" "$link"
    done
    mkdir -p "$root"/{proc,dev,tmp,heaptick}
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
    [ -e "$root/bin" ] || ln -s usr/bin "$root/bin"
    ln -s gnuplot-nox "$root/usr/bin/gnuplot"
    touch "$root.unpacked"
}

# heaptick starts its workers itself, so the kernel must know to give arm64 programs to qemu. From
# Linux 6.7 it can be told for this namespace alone; before that, qemu's package has told it.
enter() {
    if mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc 2>/dev/null; then
        cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    fi
    mount --rbind /proc "$1/proc"
    mount --rbind /dev "$1/dev"
    mount --rbind . "$1/heaptick"
    exec env -u TMPDIR unshare --root="$1" --wd=/heaptick "${@:2}"
}
export -f enter

emulate() {
    # shellcheck disable=SC2016
    unshare --map-root-user --mount bash -ec 'enter "$@"' bash "$root" "$@"
}

passed=0
failed=0
# try NAME COMMAND...
try() {
    if "${@:2}" >"$cross/log" 2>&1; then
        echo "ok     $1"
        passed=$((passed + 1))
    else
        printf 'FAILED %s\n%s\n' "$1" "$(tail -20 "$cross/log")"
        failed=$((failed + 1))
    fi
}

exact() {
    jq -S '.cases[] | {id, status, checksum,
        metrics: (select(.exact).metrics // {} | with_entries(select(.key | test("_ns$|rss|waste") | not)))}' "$1/run.json"
}

runs_alike() {
    local plan=(run "$@" --ticks 20 --repeats 1 --no-report)
    rm -rf "$cross"/{native,emulated}
    "$native/heaptick" "${plan[@]}" -o "$cross/native" &&
        emulate "$cross/heaptick" "${plan[@]}" -o "$cross/emulated" &&
        diff <(exact "$cross/native") <(exact "$cross/emulated")
}

# qemu's counter runs at 62.5 MHz, and at 1 GHz from version 9.1.
is_described() {
    jq -e '.machine | .architecture == "aarch64" and (.cpu | test("^(Arm|arm64)"))
        and (.clock_resolution_ns | . == 16 or . == 1)' "$cross/emulated/run.json"
}

finds_frames() {
    emulate "$cross/heaptick" record -o "$cross/game.trace" -- "$cross/benchmarks/programs/game" 5 100 /dev/null &&
        "$native/heaptick" trace --json "$cross/game.trace" | jq -e '.found_frames and .ticks == 6'
}

[ -e "$root.unpacked" ] || unpack_root
make -s -j"$(nproc)" -o "$cross/heaptick.1" all unit-tests "$cross/benchmarks/programs/game" \
    BUILD="$cross" AR=aarch64-linux-gnu-ar CFLAGS='-O2 -Werror' \
    CC="aarch64-linux-gnu-gcc --sysroot=$root" CXX="aarch64-linux-gnu-g++ --sysroot=$root"

for source in tests/unit/*_test.c; do
    try "$source" emulate "$cross/tests/$(basename "$source" .c)"
done
for backend in malloc jemalloc mimalloc tcmalloc fixed pool dense append zone evac arena tlsf; do
    try "check $backend" emulate "$cross/heaptick" check "$backend"
done
try "the models' checksums" runs_alike birth-death event-log mixed-sizes ecosystem ecs jobs
try "the machine's description" is_described
try "a replay's checksums" runs_alike tests/samples/traces/format-2.trace
try "a program's frames" finds_frames
echo "$passed passed, $failed failed"
[ $failed = 0 ]
