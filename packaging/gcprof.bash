# shellcheck shell=bash
# Completion for gcprof. Commands and their options are read from --help, so they match the installed version.

_gcprof() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
    elif [[ $command == @(attach|ctl) && $COMP_CWORD == 2 && $word != -* ]]; then
        choices=$(grep -ls /libjvm.so /proc/[0-9]*/maps | cut -d/ -f3)
    elif [[ $command == ctl && $COMP_CWORD == 3 ]]; then
        choices="on off status summary dump"
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^ \+\(-., \)\?\(--[a-z-]\+\).*/\2/p')
    elif [[ $previous == --format ]]; then
        choices="text csv json"
    elif [[ $previous == --* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n "s/.*$previous \([a-z_]\+|[a-z_|]\+\).*/\1/p" | uniq)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$word")
}

complete -o default -F _gcprof gcprof
