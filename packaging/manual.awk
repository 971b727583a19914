# Turns one command's --help into a subsection of the man page.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    # A long list of names may break after a comma.
    gsub(/,/, ",\\:", text)
    return "\\&" text
}

NR == 1 {
    print ".SS " $3
    sub(/^usage: /, "")
    sub(/ +$/, "")
    print "\\fB" escaped($0) "\\fR\n.PP"
    next
}

/^$/ || /^  flag +meaning/ { next }

/^ +-/ {
    sub(/^ +/, "")
    match($0, /  +/)
    print ".TP\n\\fB" escaped(substr($0, 1, RSTART - 1)) "\\fR"
    print escaped(substr($0, RSTART + RLENGTH))
    next
}

{ print escaped($0) }
