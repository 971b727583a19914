#!/usr/bin/env bats
load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    export SAVED=$BATS_FILE_TMPDIR/saved
    c++ -O2 -g -fno-optimize-sibling-calls -I"$ROOT" "$ROOT/tests/programs/explored.cc" -ldl -o game
    heaptick profile -b malloc --no-report -o saved -- ./game
    heaptick report saved --format svg
}

@test "the ranking, the flame graph and the ledger follow the selected frames, in view" {
    browse everything_follows_a_selection "$SAVED"
}

@test "the slowest frame and the peak lead to their site" {
    browse the_slowest_frame_and_the_peak_lead_to_their_site "$SAVED"
}

@test "the flame graph is read, searched, zoomed, turned and saved" {
    browse the_flame_graph_is_live "$SAVED"
}

@test "a site shows its source as text, its callers, its lifetimes and what it holds" {
    browse a_site_has_a_view_of_its_own "$SAVED"
}

@test "advice comes first, with how it was tried, its lines of code and a link to its site" {
    browse advice_comes_first_and_leads_to_its_site "$SAVED"
}

@test "no chart of a profile is cut off on a phone" {
    browse nothing_is_cut_off_on_a_phone "$SAVED/report.html"
}
