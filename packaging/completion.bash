# shellcheck shell=bash
# Completion for heaptick. Commands, flags and names are asked of the program itself.

# _heaptick_names HEADING ARGUMENT... prints the first column of that table in heaptick's output.
_heaptick_names() {
    "${COMP_WORDS[0]/#\~\//$HOME/}" "${@:2}" 2>/dev/null |
        awk -v heading="^($1)\$" '!/^  / { inside = 0; next } inside { print $1 }
            $1 ~ heading { inside = 1 }'
}

_heaptick_help() {
    "${COMP_WORDS[0]/#\~\//$HOME/}" "${COMP_WORDS[1]}" --help 2>/dev/null
}

# Prints the kinds of name, such as "SCENARIO|FILE", that the help says may follow the word given.
_heaptick_expected() {
    _heaptick_help | awk -v word="$1" '
        NR == 1 { expected = $0 }
        /^ +-/ {
            sub(/^ +/, "")
            sub(/  .*/, "")
            if ($NF !~ /^-/ && ($1 == word "," || $(NF - 1) == word)) expected = $NF
        }
        END { print expected }'
}

_heaptick_candidates() {
    local word=$1 previous=$2 expected kind
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        # The rest is a user's command, whose arguments heaptick knows nothing of.
        [[ $previous != -- || $word == */* ]] || compgen -c -- "$word"
    elif [ "$COMP_CWORD" = 1 ] || [ "${COMP_WORDS[1]}" = help ]; then
        _heaptick_names command --help
        printf '%s\n' --help --version
    elif [[ $word == -* ]]; then
        _heaptick_help | sed -n 's/^ \{1,\}\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p'
        echo --help
    else
        expected=$(_heaptick_expected "$previous")
        for kind in scenario backend workload; do
            [[ $expected != *"${kind^^}"* ]] || _heaptick_names $kind list
        done
    fi
}

_heaptick() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} candidate
    # Bash makes three words of --flag=value.
    if [ "$previous" = = ]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    local last=${word##*,}
    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate != "$last"* ]] || COMPREPLY+=("${word%"$last"}$candidate")
    done < <(_heaptick_candidates "$word" "$previous")
}

# Where no name fits, bash offers files.
complete -o default -F _heaptick heaptick
