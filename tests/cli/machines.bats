#!/usr/bin/env bats
# Other versions of the tools and the mallocs, and faults of the machine.
# shellcheck disable=SC2016
load common
load programs

small=(birth-death --ticks 5 --set live=100)

# fake NAME puts first on PATH a tool that knows none of the flags.
fake() {
    mkdir -p bin
    script "bin/$1" 'echo "error: unknown argument" >&2' 'exit 2'
}

# Runs a command as root in a mount namespace of its own.
isolated() {
    unshare --map-root-user --mount "$@"
}

@test "an unfit or missing tool costs a note before the work, and not the run" {
    fake hyperfine
    fake valgrind
    fake gnuplot
    PATH=$PWD/bin:$PATH run -0 heaptick run "${small[@]}" -b pool --repeats 1 --with hyperfine,callgrind -o out
    [[ $output == *"will have no charts"*"hyperfine is left out"*"1.13 or later"*"callgrind is left out"*"dry run"* ]]
    holds '.complete and .cases[0].status == "ok" and (.cases[0] | has("hyperfine") | not)'
    grep -q pool out/report.html
    run -0 env PATH=/none "$(command -v heaptick)" run "${small[@]}" -b pool --repeats 1 --with hyperfine -o bare
    [[ $output == *"hyperfine is not installed (Debian package hyperfine)"* ]]
}

@test "a gate on instructions does not pass when valgrind is unfit" {
    fake valgrind
    PATH=$PWD/bin:$PATH run -3 quick "${small[@]}" -b pool --with callgrind --enforce --set budget.instructions=1G
    run -3 heaptick compare out out
    [[ $output == *"had no valgrind"* ]]
}

@test "a run records each malloc's version and build id" {
    quick "${small[@]}" -b malloc,jemalloc,mimalloc,tcmalloc
    holds "[.cases[].malloc_version | test(\"^[0-9]+[.][0-9]+\")] == [true, true, true, true] and
        .cases[0].malloc_version == \"$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)\""
    local path id
    while read -r path id; do
        readelf -n "$path" | grep -q "Build ID: $id\$"
    done < <(jq -r '.cases[] | "\(.malloc_path) \(.malloc_build_id)"' out/run.json | nonempty)
}

@test "compare sets aside an upgraded malloc, and judges the user's own" {
    quick "${small[@]}" -b malloc,tcmalloc
    local code case change
    while read -r code case change; do
        rm -rf old new
        cp -r out old
        cp -r out new
        jq ".cases[$case] |= ($change | .metrics.peak_rss_bytes += 1e8)" out/run.json >new/run.json
        [[ $change != *lib* ]] || jq ".cases[$case].options.lib = \"mine.so\"" out/run.json >old/run.json
        run "-$code" heaptick compare old new
    done <<'END'
1 1 .
0 1 .malloc_version = "9.9"
0 1 .malloc_build_id = "00"
0 1 .malloc_system_conf = "narenas:1"
1 1 del(.malloc_version, .malloc_build_id)
1 1 .malloc_build_id = "00" | .options.lib = "mine.so"
0 0 .malloc_version = "9.9"
1 0 .malloc_build_id = "00"
END
}

@test "a mimalloc that cannot list its pages has unknown accounting" {
    cc -shared -fPIC -fno-builtin "$ROOT/tests/fixtures/bump_malloc.c" -I"$ROOT" -D_GNU_SOURCE -x c - -o libmimalloc.so.3 <<'END'
int mi_version(void) { return 301; }
void mi_collect(int force) {}
void *mi_heap_get_default(void) { return 0; }
int mi_heap_visit_blocks(void) { return 1; }
END
    run -0 quick "${small[@]}" -b mimalloc:lib=./libmimalloc.so.3
    [[ $output == *"accounting is unknown"* ]]
    holds '.cases[0] | .status == "ok" and .malloc_version == "3.0.1" and (.metrics | unknown("peak_hole_bytes"))'
}

@test "a system-wide configuration of jemalloc is noticed" {
    isolated true || skip "there are no user namespaces"
    mkdir etc
    cp /etc/ld.so.cache etc
    ln -s narenas:1 etc/malloc.conf
    run -0 isolated sh -c 'mount --bind etc /etc && exec "$@"' sh \
        heaptick run "${small[@]}" -b malloc,jemalloc --repeats 1 --no-report -o out
    [[ $output == *'/etc/malloc.conf gives jemalloc the settings "narenas:1"'* ]]
    holds '(.cases[0] | has("malloc_system_conf") | not) and .cases[1].malloc_system_conf == "narenas:1"'
}

@test "a full TMPDIR stops the run, and --resume finishes it" {
    isolated true || skip "there are no user namespaces"
    mkdir tmp
    script writer 'head -c 99999 /dev/zero >"$TMPDIR/cache"'
    printf 'command = ./writer\n' >program.ini
    printf 'workload = log\nticks = 50\nevents = 500\n[table eaten]\ncapacity = 1000\non_full = snapshot\n' >model.ini
    local scenario plan
    for scenario in model.ini program.ini; do
        rm -rf out
        plan=(env "TMPDIR=$PWD/tmp" heaptick run "$scenario" -b malloc --repeats 1 --no-report -o out)
        run -3 isolated sh -c 'mount -t tmpfs -o size=4k none tmp && exec "$@"' sh "${plan[@]}"
        [[ $output == *TMPDIR*"--resume"* ]]
        holds '(.complete | not) and (.cases | length) == 0'
        "${plan[@]}" --resume
        holds '.complete and .cases[0].status == "ok"'
    done
}

@test "a shard with nothing to do says so, and still merges" {
    local shard
    for shard in 1 2; do
        run -0 heaptick run "${small[@]}" -b pool --repeats 1 --no-report --shard $shard/2 -o shard$shard
    done
    [[ $output == *"shard 2 of 2 has nothing to do"* ]]
    heaptick merge shard1 shard2 -o out
    holds '.complete and (.cases | length) == 1'
}

@test "a package that the release lacks is named, and the others are installed" {
    mkdir bin
    ln -s "$(command -v awk)" "$(command -v cat)" "$(command -v env)" "$(command -v grep)" bin
    script bin/id 'echo 0'
    script bin/apt-get 'echo "$*" >>calls'
    script bin/apt-cache 'printf "clang-format:\\n  Candidate: 1\\nshellcheck:\\n  Candidate: (none)\\n"'
    run -0 env PATH="$PWD/bin" "$ROOT/scripts/packages.sh" install lint
    [[ $output == *"no package shellcheck"* && $output == *"no package eslint"* ]]
    grep -x 'install .*recommends clang-format' calls
    script bin/apt-cache 'printf "libtcmalloc-minimal4:\\n  Candidate: (none)\\nlibtcmalloc-minimal4t64:\\n  Candidate: 1\\n"'
    script bin/ldconfig
    run -0 env PATH="$PWD/bin" "$ROOT/scripts/packages.sh" install run
    grep -x 'install .*recommends libtcmalloc-minimal4t64' calls
}
