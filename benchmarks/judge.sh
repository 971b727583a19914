# shellcheck shell=bash
# judge TITLE LEAST MOST prints the median of its input, with the sign test's 95% interval.
judge() {
    sort -g | awk -v title="$1" -v least="$2" -v most="$3" '
        { value[NR] = $1 }
        END {
            for (chance = -NR * log(2); (tail += exp(chance)) <= 0.025; rank++)
                chance += log((NR - rank) / (rank + 1))
            median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
            is_met = median >= least && median <= most
            printf "%s: %s: %.3f (95%% interval %.3f to %.3f, %d pairs; target %s to %s)\n",
                is_met ? "met" : "MISSED", title, median, value[rank], value[NR + 1 - rank], NR, least, most
            exit !is_met
        }'
}
