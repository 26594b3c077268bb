# Completion for all of Rota's commands. It reads what to offer from their --help.
# shellcheck shell=bash

_rota_offers() {
    if [[ $1 == options ]]; then
        # A line's options stand before its first wide gap.
        sed -En 's/^ +\[?(-.*)/\1/p' | sed -E 's/  .*//' | grep -oE -- '(^|, |\|)--?[[:alnum:]@][[:alnum:]_-]*=?' |
            sed -E 's/^(, |\|)//'
    else
        sed -En 's/^  ([a-z]+)( .*|$)/\1/p'
    fi
}

_rota_complete() {
    local command=("$1") word=$2 kind
    if [[ $word == -* ]]; then
        kind=options
        [[ ${1##*/} == rota ]] && ((COMP_CWORD > 1)) && command+=("${COMP_WORDS[1]}")
    elif [[ ${1##*/} =~ ^(rota|scontrol|sacctmgr)$ ]] && ((COMP_CWORD == 1)); then
        kind=verbs
    else
        COMPREPLY=()
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$("${command[@]}" --help 2>/dev/null </dev/null |
        sed '/^Refused/,/^$/d' | _rota_offers "$kind" | sort -u)" -- "$word")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

# It is installed under each command's name.
complete -o default -F _rota_complete "${BASH_SOURCE[0]##*/}"
