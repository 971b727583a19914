#!/usr/bin/env bats
load common

figures() {
    heaptick trace --json "$1" |
        jq -c '[.allocations, .frees, .reallocs, .peak_live_bytes, .peak_live_objects,
            .live_bytes_at_end, (.oddities | with_entries(select(.value > 0)))]'
}

events() {
    printf '%s\n' tick,op,id,size 0,alloc,world,1000 1,alloc,a,10 1,alloc,b,20 '1,free,a,' \
        3,realloc,b,50 4,free,b,
}

# Objects of many sizes, some of which are resized, and most of which die in their own tick.
busy_events() {
    awk 'BEGIN {
        print "tick,op,id,size"
        for (step = 0; step < 30000; step++) {
            seed = (seed * 75 + 74) % 65537
            id = seed % 7 ? seed % 5 : seed % 400
            size = seed % 499 ? seed % 300 : seed * 5
            op = !(id in live) ? "alloc" : seed % 3 ? "free" : "realloc"
            if (op == "free") delete live[id]; else live[id] = 1
            print int(step / 1500) "," op "," id "," size
        }
    }'
}

@test "mtrace: failed calls, unknown blocks and a last line cut short are counted" {
    printf '%s\n' '= Start' '@ ./my game:[0x11] + 0xa0 0x10' '@ [0x1] + (nil) 0xffff' '+ 0xb0 0' \
        '@ a:(f+1)[0x2] < 0xa0' '@ a:(f+1)[0x2] > 0xc0 0x40' '@ x ! 0xc0 0xffff' '@ x - 0x99' \
        '@ x < 0x98' '@ x > 0xd0 0x8' '@ x - 0xc0' '@ x + 0xd0 0x4' >log
    printf '@ x + 0xe0 0x1' >>log
    [ "$(figures log)" = '[4,2,1,72,3,4,{"cut_short":1,"failed_calls":2,"unknown_frees":1,"unknown_reallocs":1,"live_twice":1,"zero_sizes":1}]' ]
    printf '= Start\n+ 0xa0 0x10\nnonsense\n' >bad
    refused "bad:3: the line" heaptick trace bad
}

@test "heaptrack, raw and interpreted" {
    printf '%s\n' 'v 10400 3' 'X ./game' 't 1 0' '+ 10 1 a0' '+ 10 1 b0' 'c a' '- a0 ' '  ' '+ 20 1 a0' '- f0' >raw
    printf '%s\n' 'v 10400 3' 's 4 main' 'a 10 1' '+ 0' '+ 0' 'c a' '- 0' 'a 20 1' '- 1' '+ 1' '# end' >cooked
    [ "$(figures raw)" = '[3,1,0,48,2,48,{"unknown_frees":1}]' ]
    [ "$(figures cooked)" = "$(figures raw)" ]
    echo '+ 7' >>cooked
    refused 'cooked:12: no "a" line defines the index 7' heaptick trace cooked
}

@test "lifetimes are half-open, in any order, with a tick for each time" {
    printf '%s\n' id,lower,upper,size 'c,500,900,4' 'a b,-7,500,100' 'd,500,500,9' 'e,20,900,30' >l.csv
    [ "$(figures l.csv)" = '[3,3,0,130,2,0,{"empty_lifetimes":1}]' ]
    quick l.csv -b zone
    [ "$(column out/l/zone.csv live_bytes | xargs)" = "0 100 130 34 0" ]
}

@test "gzip and zstd are told by content, and a cut or damaged one is not misread" {
    events >plain
    gzip <plain >one
    { head -3 plain | zstd && tail -n +4 plain | zstd; } >two
    [ "$(figures plain)" = '[3,2,1,1050,3,1000,{}]' ]
    [ "$(figures one)" = "$(figures plain)" ]
    [ "$(figures two)" = "$(figures plain)" ]
    [ "$(figures /dev/stdin <one)" = "$(figures plain)" ]
    head -c -9 one >short
    [[ $(figures short) == *'"cut_short":1'* ]]
    { head -c -8 one && printf 12345678; } >damaged
    refused "gzip data" heaptick trace damaged
}

@test "CSV as spreadsheets save it reads like the clean file" {
    events >clean.csv
    printf '\xef\xbb\xbfRun 7;;;;\r\n\r\n"Size";Note;ID;" OP ";Tick\r\n1000,00;"a; ""b""\r\nc";world;Alloc;0\r\n' >messy.csv
    printf ';;;;\r\n10;;"a";ALLOC;1\r\n 20 ;;b;birth;1\r\n;;a;free;1\r\n50;;b;realloc;3\r\n50;;b;death;4' >>messy.csv
    tr , '\t' <clean.csv | iconv -t UTF-16 >wide.txt
    tr '\n' '\r' <clean.csv >mac.csv
    quick clean.csv messy.csv wide.txt mac.csv -b pool
    holds '[.scenarios[] | [.checksum, .trace, .settings | known]] | length == 4 and (unique | length) == 1'
}

@test "a long UTF-16 trace reads in either byte order, and one that is broken or has no mark is refused" {
    { echo tick,op,id,size && seq 60000 | sed 's/.*/1,alloc,\xf0\x9f\x90\x87\xf0\x9f\x90\x87&,8/'; } >clean.csv
    heaptick trace --json clean.csv >expected
    jq -e '.allocations == 60000' expected
    for encoding in UTF-16LE UTF-16BE; do
        iconv -f UTF-8 -t "$encoding" clean.csv >unmarked.csv
        refused "UTF-16 without a byte order mark, save it as UTF-8" heaptick trace unmarked.csv
        { printf '\xef\xbb\xbf' && cat clean.csv; } | iconv -f UTF-8 -t "$encoding" >wide.csv
        heaptick trace --json wide.csv | diff expected -
    done
    printf '\xdc\x00\x00\n' >>wide.csv
    refused "starts as UTF-16" heaptick trace wide.csv
}

@test "what is ambiguous or wrong in CSV names the file, line and cause" {
    while IFS='|' read -r row cause; do
        { events && echo "$row" && echo 9,alloc,last,1; } >bad.csv
        refused "bad.csv:8: $cause" quick bad.csv
    done <<'END'
5,alloc,x,"1,024"|size: "1,024" could mean
5,alloc,x,1.024|size: "1.024" could mean
5,alloc,x,1,024|the row has more cells
5,alloc,x,1.05E+06|size: a spreadsheet has rounded
5,alloc,1.4E+14,8|id: a spreadsheet has rounded
5,alloc,x,-8|size:
5,alloc,x,1.5|size:
5,alloc,x|size: the cell is empty
5,alloc,world,8|id: "world" is allocated while it is live
5,grab,x,8|op: expected
2,alloc,x,8|tick: 2 comes after 4
5,alloc,"x,8|a quote is never closed
5,alloc,x"y,8|a quote is out of place
END
    printf 'tick,op,id,bytes\n' >bad.csv
    refused 'bad.csv:1: the header has no column "size"' quick bad.csv
    printf 'id,lower,upper,size,size\n' >bad.csv
    refused 'bad.csv:1: two columns' quick bad.csv
    printf 'id,lower,upper,size\na,5,4,1\n' >bad.csv
    refused 'bad.csv:2: upper, 4, is before' quick bad.csv
    printf 'id,lower,upper,size\na,1,4,1\nb,2,3,5.00E+02\nTotal,3,7,501\n' >bad.csv
    refused 'bad.csv:4: "Total" is the sum' quick bad.csv
    printf 'id,lower,upper,size\n' >bad.csv
    refused 'no allocation' quick bad.csv
}

@test "a trace replays alike on every backend, and the report says what it cannot show" {
    busy_events >busy.csv
    quick busy.csv
    holds 'all(.cases[]; .status == "ok") and ([.cases[].checksum] | unique | length) == 1'
    holds '.scenarios.busy as {$trace, $ticks} | $ticks == 19 and (.cases[0].metrics |
        .births == $trace.allocations and .deaths == $trace.frees and .alloc_ns > 0 and
        .final_live_bytes == $trace.live_bytes_at_end and unknown("birth_ns"))'
    rm -r out
    heaptick run busy.csv -b malloc,evac --repeats 1 -o out
    grep -q "A replay has only the heap" out/report.html
    grep -q "its work between calls" out/report.md
    grep -q "| births and deaths |" out/report.md
    [ -s out/charts/busy-rss.png ]
}

@test "a scenario sets a trace's ticks, sizes and budget" {
    mkdir far
    events >far/e.csv
    printf 'trace = e.csv\nmax_size = 30\ntick_every = 1\n[budget]\npeak_live_bytes = 29\n' >far/s.ini
    run -1 quick far/s.ini -b dense --enforce
    [ "$(column out/s/dense.csv live_bytes | xargs)" = "0 10 30 20 0" ]
    rm -r out
    quick far/e.csv -b dense --ticks 2
    [ "$(column out/e/dense.csv live_bytes | xargs)" = "1000 1020 1000" ]
    rm -r out
    refused "not both" quick far/s.ini --ticks 2
    refused "leave no object" quick far/s.ini --set max_size=1
    refused "a trace decides" quick far/s.ini --set table.heap.capacity=5
}

@test "made-up ticks put one end at the peak" {
    busy_events | sed -E 's/^[0-9]+,/0,/' >flat.csv
    quick flat.csv -b evac
    holds '.scenarios.flat.ticks == 300 and
        .cases[0].metrics.peak_live_bytes == .scenarios.flat.trace.peak_live_bytes'
}

@test "the gate knows a trace by its contents, not its folder" {
    mkdir a b c
    events | tee a/t.csv >b/t.csv
    events | sed s/1000/999/ >c/t.csv
    for name in a b c; do
        heaptick run $name/t.csv -b zone --repeats 1 --no-report -o $name/out
    done
    heaptick compare a/out b/out
    run -3 heaptick compare a/out c/out
}

@test "a backend that loses an object's bytes in a replay diverges" {
    printf '%s\n' tick,op,id,size 2,alloc,a,32 2,alloc,b,32 2,free,a 2,alloc,c,32 2,free,b 2,free,c >brief.csv
    run -3 quick brief.csv -b "$FIXTURES/faulty.so:fault=corrupt:at=1"
    holds '.cases[0].status == "diverged"'
}
