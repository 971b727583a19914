#!/usr/bin/env bats
# CSV traces as other tools write them, as crashes leave them, and through pipes.
load common

# reads FILE EXPRESSION
reads() {
    heaptick trace --json "$1" >summary.json
    holds "$2" summary.json || { jq -c 'del(.sizes, .lifetimes)' summary.json && false; }
}

events() {
    printf '%s\n' tick,op,id,size 1,alloc,a,64 2,alloc,b,128 3,free,a, 4,realloc,b,256
}

@test "operations go by the names of C, C++ and the common mallocs" {
    printf '%s\n' tick,op,id,size 0,malloc,a,1 0,calloc,b,2 '0,operator new[],c,4' 0,posix_memalign,d,8 \
        '0,SDL_malloc(),e,16' 0,Aligned-Alloc,f,32 1,mi_realloc,f,64 '2,delete [],c,' 2,free_sized,a,1 >names.csv
    reads names.csv '[.allocations, .reallocs, .frees, .peak_live_bytes] == [6, 1, 2, 95]'
    quick names.csv -b malloc,tlsf,pool
    holds '[.cases[].status] == ["ok", "ok", "ok"]'
}

@test "a file that is cut at any byte keeps its whole rows" {
    events >whole.csv
    local length rows
    for ((length = 16; length < $(wc -c <whole.csv); length++)); do
        head -c $length whole.csv >cut.csv
        rows=$(($(wc -l <cut.csv) - 1))
        if [ -z "$(tail -c 1 cut.csv)" ]; then
            reads cut.csv ".allocations + .frees + .reallocs == $rows and .oddities.cut_short == 0"
        else
            reads cut.csv ".allocations + .frees + .reallocs + .oddities.cut_short == $rows + 1"
        fi
    done
}

@test "a cut inside quotes, before zeros or in compressed data is counted, and other faults are refused" {
    local cut='.allocations == 2 and .reallocs == 1 and .oddities.cut_short == 1'
    { events && printf '5,alloc,"c'; } >quoted.csv
    reads quoted.csv "$cut"
    { events && printf '5,alloc,c,1' && head -c 3000000 /dev/zero; } >zeros.csv
    reads zeros.csv "$cut"
    { events && printf '5,alloc,c,1'; } | gzip | head -c -8 >packed.gz
    reads packed.gz "$cut"
    printf 'id,size,lower,upper\na,8,0,50\nb,8,40,5' >lifetimes.csv
    reads lifetimes.csv '.allocations == 1 and .oddities.cut_short == 1'
    { events && printf '5,alloc,c,1.024'; } >bad.csv
    refused 'bad.csv:6: size' heaptick trace bad.csv
    { events && printf '\0\0\n5,free,b,\n'; } >bad.csv
    refused 'zero byte' heaptick trace bad.csv
}

@test "a trace that is cut short qualifies the verdict, and passes no budget" {
    { events && printf 5,all; } >cut.csv
    run -3 quick cut.csv -b pool --enforce --set budget.peak_live_bytes=1MiB
    [[ $output == *"The trace is cut short"* ]]
}

@test "end is the last moment of a life, and upper the first after it" {
    local header
    for header in id,start,end,size 'Buffer ID,Begin,End,Size' buffer,lower,end,size; do
        printf '%s\n' "$header" a,0,2,64 b,2,8,64 c,9,9,1 >l.csv
        reads l.csv '.allocations == 3 and .peak_live_bytes == 128'
    done
    printf '%s\n' id,lower,upper,size,start,end a,0,2,64,x,y b,2,8,64,x,y >l.csv
    reads l.csv '.allocations == 2 and .peak_live_bytes == 64'
}

@test "an object is absent in its gaps, or keeps a window of its bytes" {
    printf '%s\n' id,lower,upper,size,gaps a,0,10,4096,2-8 b,3,7,4096, >gaps.csv
    reads gaps.csv '.peak_live_bytes == 4096 and .oddities.repeated_ids == 0'
    printf '%s\n' id,lower,upper,size,gaps 'a,0,10,4096,1-2 3-8@0:100' b,3,7,4096, >gaps.csv
    reads gaps.csv '.peak_live_bytes == 4196'
    printf '%s\n' id,lower,upper,size,gaps a,0,10,4096,2-18 >gaps.csv
    refused 'gaps.csv:2: gaps: expected' heaptick trace gaps.csv
}

@test "alignment is replayed, and a column that may change the meaning is named" {
    printf '%s\n' id,lower,upper,size,Alignment a,0,2,8,4096 b,1,3,8, >l.csv
    reads l.csv '.max_alignment_bytes == 4096 and .oddities.ignored_columns == 0'
    printf '%s\n' 'tick,op,id,size,ALIGN,Thread-ID,count' 1,alloc,a,8,256,x,3 2,alloc,b,8,,y,1 >e.csv
    reads e.csv '.max_alignment_bytes == 256 and .threads == 2 and .oddities.ignored_columns == 1'
    run -0 quick e.csv -b malloc
    [[ $output == *"unread columns (count)"* ]]
}

@test "a pipe serves wherever a file does" {
    events >e.csv
    quick e.csv -b pool
    mv out plain
    quick <(gzip <e.csv) -b pool --vary max_size=100,1k
    holds ".cases[1].checksum == $(jq '.cases[0].checksum' plain/run.json)"
    rm -r out
    printf 'trace = e.csv\n' | quick /dev/stdin birth-death --ticks 4 -b pool
    holds '[.cases[].status] == ["ok", "ok"]'
    rm -r out
    heaptick profile --quick --no-report -o out <(events)
    cmp e.csv out/*.trace
    run -3 heaptick compare <(events) <(events)
    [[ $output == *"frames of play went from 4 to 4"* ]]
    rm -r out
    refused "larger than the limit" quick <(yes)
}
