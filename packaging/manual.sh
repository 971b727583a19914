#!/bin/bash
# Usage: manual.sh PROGRAM
# Prints the man page, made from what the program says under --help.
set -euo pipefail

program=$1
here=$(dirname "$0")
overview=$("$program" --help)

cat <<END
.TH HEAPTICK 1 "" "$("$program" --version)" "User Commands"
.nr HY 0
.ds AD l
.nh
.ad l
.SH NAME
heaptick \\- compare allocator strategies on tick-driven workloads
.SH SYNOPSIS
$(sed -n 's/^usage: heaptick/.B heaptick\n/p' <<<"$overview" | sed 's/^ //')
.SH DESCRIPTION
$(sed '/^$/,$d' <<<"$overview")
.SH COMMANDS
END
awk '/^  / && rows++ { print $1 }' <<<"$overview" | while read -r command; do
    "$program" "$command" --help | awk -f "$here/manual.awk"
done
cat "$here/manual-end.man"
