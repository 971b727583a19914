#!/usr/bin/env bats
# The habits and decoys of docs/examples/skirmish. Nothing here depends on how long a frame took.
load common

SOURCES=$ROOT/docs/examples/skirmish
CHANGES=(arena_labels arena_snapshot arena_neighbours pool_sparks reserve_neighbours reserve_snapshot
    limit_history stream_save separate_snow)

# profile_build NAME CHANGE... leaves the folder NAME.out.
profile_build() {
    "$ROOT/benchmarks/build-example.sh" "$BUILD" "$@" && heaptick profile --quick --no-report -o "$1.out" -- "./$1"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_build mended "${CHANGES[@]}" 3>&- &
    profile_build plain
    wait $!
    jq '.sites as $sites | {habits: [.habits[] | .sites |= map($sites[.].place | {function, file, line})],
        sites: $sites | map({function: .place.function, trend, allocations, total_allocations})}' \
        plain.out/profile.json >found.json
}

found() {
    holds "$1" "$BATS_FILE_TMPDIR/found.json" || { jq -c '.habits[]' "$BATS_FILE_TMPDIR/found.json" && false; }
}

# has_habit KIND FUNCTION FILE CODE TEST: one habit names the line that holds CODE, and passes TEST.
has_habit() {
    local line
    line=$(grep -nF "$4" "$SOURCES/$3" | cut -d: -f1)
    found "[.habits[] | select(.kind == \"$1\" and
        (.sites | any(. == {function: \"$2\", file: \"$3\", line: $line})))] | length == 1 and (.[0] | $5)"
}

@test "objects that die in their frame are found behind the game's own wrapper" {
    has_habit arena draw_labels hud.cc 'checked_alloc(size)' '.calls == 600 * 1200 and (has("survivors") | not)'
}

@test "a site whose objects nearly all die in their frame gets a pool, and no arena" {
    has_habit pool strike units.cc 'push_back(new Hit' '.size == 24'
    found '[.habits[] | select(.kind | test("arena")).sites[].function] | any(. == "strike") | not'
}

@test "the sites that die in their frame can share an arena" {
    found '.habits | any(.kind == "shared_arena" and .subsystem == "play_frame"
        and [.sites[].function] == ["find_neighbours", "draw_labels", "send_snapshot"])'
}

@test "one size with high turnover is found" {
    has_habit pool emit_sparks effects.cc '= new Spark;' '.size == 32'
}

@test "buffers that grow step by step are found, in a vector and behind a wrapper of realloc" {
    has_habit reserve find_neighbours units.cc 'found.push_back' '.steps > .buffers'
    has_habit reserve send_snapshot records.cc 'checked_resize(' '.size == 600 * 24 and .steps == 599 * 1200'
}

@test "steady growth is found, with its rate" {
    has_habit growth log_frame records.cc 'history.emplace_back' \
        '.growth_bytes_per_tick > 2048 and .growth_bytes_per_tick < 2100'
}

@test "a spike is found, with its frame" {
    has_habit spike autosave records.cc 'file(SAVE_BYTES)' '.tick == 900 and .is_large and .rise_bytes == 32 * 1048576'
}

@test "survivors that pin pages are found" {
    has_habit pinning drop_snow effects.cc '*flake = new Flake' '.pinned_bytes > 10 * .live_bytes'
}

@test "no decoy has a habit" {
    local decoy
    for decoy in read_rules load_level find_badge draw_minimap draw_clock; do
        found ".sites | any(.function == \"$decoy\")"
        found "[.habits[] | select(.kind != \"shared_arena\").sites[].function] | any(. == \"$decoy\") | not"
    done
    found '.habits | any(.kind == "spike" and .tick == 450) | not'
    found '.sites | any(.function == "find_badge" and .trend == "levels_off")'
    found '[.habits[] | select(.kind == "growth").sites[].function] == ["log_frame"]'
}

@test "with all the advice followed, the game gives the same result and has no habit" {
    cd "$BATS_FILE_TMPDIR"
    [ "$(grep checksum mended.out/output.log)" = "$(grep checksum plain.out/output.log | nonempty)" ]
    holds '[.habits[] | select(.kind != "pinning" and .kind != "pool" and (.kind != "spike" or has("is_large")))] == []
        and ([.sites[.habits[].sites[0]].place.function | select(. == "drop_snow" or . == "emit_sparks")] == [])' mended.out/profile.json
}
