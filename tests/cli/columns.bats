#!/usr/bin/env bats
load common

# Fields of many widths, and systems with every shape of step.
write_scenario() {
    cat >wide.ini <<END
ticks = 40
[table units]
fields = $1
live = 1500
births = 60
lookups = 50
[phase wipe]
at = 20
kill = 80%
END
}

add_system() {
    printf '[system %s]\n' "$1" >>wide.ini
    shift
    printf '%s\n' "$@" >>wide.ini
}

all_agree() {
    holds "(.cases | length) == $1 and all(.cases[]; .status == \"ok\") and
        ([.cases[].checksum] | unique | length) == 1"
}

@test "both layouts give one checksum, on every kind of backend" {
    write_scenario "a 4, b 12, c 12, d 16, e 8, f 100, g 1KiB"
    add_system same "reads = b" "writes = c"
    add_system mixed "reads = a, f, e" "writes = d b g"
    add_system sum "reads = c, g, a"
    add_system raise "reads = e" "writes = e, a, f"
    quick wide.ini -b fixed,pool,dense,append,append:compact=3,zone,malloc --vary layout=rows,columns
    all_agree 14
}

@test "the update, lookups and narrow rows are the same in either layout" {
    for fields in "a 4" "a 4, b 4" "a 8" "a 12, b 4"; do
        write_scenario "$fields"
        quick wide.ini -b pool,dense --vary layout=rows,columns
        all_agree 4
        rm -r out
    done
}

@test "what a system reads and writes is part of the checksum" {
    quick ecs --ticks 5 --set table.entities.live=500 -b dense \
        --vary "system.move.reads=velocity,force" --vary "system.cull.reads=radius,health"
    holds '[.cases[].checksum] | unique | length == 4'
}

@test "columns work with threads, pointers, eviction and snapshots" {
    for policy in evict snapshot; do
        quick ecs --ticks 8 --set table.entities.live=900 --set threads=2 -b pool,dense,malloc \
            --set table.entities.capacity=700 --set "table.entities.on_full=$policy" \
            --vary layout=rows,columns
        all_agree 6
        rm -r out
    done
}

@test "a backend without columns keeps rows, and the results say so" {
    run -0 quick ecs --ticks 5 --set table.entities.live=500 -b dense,zone
    [[ $output == *"These cannot store columns, and kept whole rows: zone."* ]]
    holds '[.cases[].kept_rows] == [false, true]'
}

@test "columns have no padding, and a table may override the layout" {
    write_scenario "a 8, b 4"
    quick wide.ini -b dense --set layout=columns --vary table.units.layout=rows,columns
    mapfile -t series < <(jq -r '.cases[].series' out/run.json)
    [ "$(column "out/${series[0]}" padding_bytes | sed -n 1p)" = 6000 ]
    [ "$(column "out/${series[1]}" padding_bytes | sed -n 1p)" = 0 ]
}

@test "the ecosystem and the logs keep their checksums in columns" {
    quick ecosystem --ticks 150 --set live=2000 --set table.eaten.capacity=300 \
        -b fixed,pool,dense,append:compact=7 --vary layout=rows,columns
    all_agree 8
    rm -r out
    quick event-log --ticks 30 --set queries=900 -b pool,append --vary layout=rows,columns
    all_agree 4
}

@test "fields at the top of a file describe entities" {
    printf 'ticks = 5\nlive = 300\nfields = a 8, b 4\n[system move]\nreads = a\nwrites = b\n' >top.ini
    quick top.ini -b dense --vary layout=rows,columns
    all_agree 2
}

@test "bad fields are refused" {
    fields() { quick ecs --set "table.entities.fields=$1"; }
    refused '"position" needs a size' fields "position, velocity 12"
    refused 'must be a multiple of 4' fields "position 6"
    refused 'must be a multiple of 4' fields "position 0"
    refused 'two fields are called "a"' fields "a 4, a 8"
    refused "expected a field's name" fields "12"
    refused 'at most 16 fields' fields "$(printf 'f%d 4, ' {1..16})last 4"
    refused 'as large as they are together' quick ecs --set table.entities.size=8
    refused 'no table has fields' quick heavy-churn --set layout=columns
    refused '"food" has no fields' quick ecosystem --set table.food.layout=columns
    write_scenario "a 4"
    refused 'cannot change its size' quick wide.ini --set phase.wipe.size=8
}

@test "bad systems are refused" {
    refused 'unknown field "velocty" (did you mean "velocity"?)' quick ecs --set system.move.reads=velocty
    refused '"force" is named twice' quick ecs --set "system.move.writes=force force"
    refused 'needs "table" to name one of the tables' quick ecs --set system.move.table=units
    write_scenario "a 4"
    add_system idle "table = units"
    refused 'wide.ini:10: [system idle] needs "reads" or "writes"' quick wide.ini
    printf '[system move]\nreads = a\n' >plain.ini
    refused 'which has no "fields"' quick plain.ini
}
