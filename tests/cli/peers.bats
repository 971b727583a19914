#!/usr/bin/env bats
load common

# Sets PEER to the plug-in, which "make peers" must have built if its header is there.
need() {
    PEER=$BUILD/peers/$1.so
    [ -e "$PEER" ] || (cd "$ROOT" && scripts/find-peer.sh "$1" "$BUILD") ||
        skip "the header of $1 is missing; see docs/plugins.md"
}

does_the_same_work() {
    quick heavy-churn mixed-sizes -b "pool,$PEER" --ticks 320 --set live=3000 --set births=150 \
        --set deaths=150
    agrees 2
    rm -r out
    quick levels -b "pool,$PEER" --ticks 110
    agrees 1
}

agrees() {
    holds 'all(.cases[]; .status == "ok")'
    holds ".cases | group_by(.scenario) | length == $1 and
        all(length == 2 and .[0].checksum == .[1].checksum)"
}

@test "colony passes the conformance suite" {
    need colony
    heaptick check "$PEER"
}

@test "entt passes the conformance suite" {
    need entt
    heaptick check "$PEER"
}

@test "colony matches the built-in checksums, and leaves its holes unknown" {
    need colony
    does_the_same_work
    holds '.cases[1].metrics | unknown("peak_hole_bytes") and .peak_footprint_bytes > .peak_live_bytes'
}

@test "entt matches the built-in checksums" {
    need entt
    does_the_same_work
}

@test "pmr and pmr_sync pass the conformance suite, and only pmr_sync claims threads" {
    need pmr
    run -0 heaptick check "$PEER"
    [[ $output != *warning* && $output != *HT_THREAD_SAFE* ]]
    need pmr_sync
    run -0 heaptick check "$PEER"
    [[ $output != *warning* && $output == *"HT_THREAD_SAFE held"* ]]
}

@test "pmr matches the built-in checksums, and counts its footprint" {
    need pmr
    does_the_same_work
    holds '.cases[1].metrics | unknown("peak_hole_bytes") and .peak_footprint_bytes > .peak_live_bytes'
}

@test "pmr serves and takes back an object that is aligned beyond its table, as in a replay" {
    need pmr
    cc -include "$ROOT/allocators/backend.h" -x c - -x none "$PEER" -o aligned <<'END'
int main(void) {
    const ht_allocator *pmr = ht_plugin_allocator();
    const ht_value options[2] = {{0}};
    void *state = pmr->create(&(ht_table_config){.alignment = 16, .options = options});
    ht_usage usage[2];
    for (int round = 0; round < 20; round++) {
        void *objects[900];
        for (int index = 0; index < 900; index++) {
            objects[index] = pmr->allocate(state, 20, 16 << index % 9);
            if ((uintptr_t)objects[index] % (16 << index % 9)) return 1;
        }
        for (int index = 0; index < 900; index++) pmr->free(state, objects[index], 20);
        pmr->account(state, &usage[round > 0]);
    }
    return usage[0].footprint_bytes != usage[1].footprint_bytes;
}
END
    ./aligned
}

@test "entt gives memory back as its table empties, unless told not to" {
    need entt
    quick heavy-churn --ticks 250 --set live=50000 --set births=0 --set deaths=190 \
        -b "$PEER,$PEER:trim=no:as=kept"
    holds '[.cases[].metrics.final_footprint_bytes] | .[0] < .[1]'
}

@test "make peers skips a peer whose header is missing, with a note" {
    run -0 env -u ENTT -u CONDA_PREFIX -u MAKEFLAGS make -s -C "$ROOT" peers BUILD="$PWD/b" CXX=false
    [[ $output == *"Skipping the colony peer"* && $output == *"Skipping the entt peer"* ]]
}

@test "an ENTT that holds no EnTT is an error, not a skip" {
    run -2 env -u MAKEFLAGS make -s -C "$ROOT" peer-entt BUILD="$PWD/b" ENTT="$PWD/no such"
    [[ $output == *"no such has no entt/entity/storage.hpp"* ]]
}
