# shellcheck shell=bash
# Completions for sbx, from `sbx help bash`.

# The words that may follow these.
_sbx_after() {
    awk -F '\t' -v context="$*" '$1 == context && !seen[$2]++ { print $2 }' <<<'@TABLE@'
}

_sbx() {
    local before=("${COMP_WORDS[@]:1:COMP_CWORD-1}") typed=${COMP_WORDS[COMP_CWORD]}
    local context=(sbx "${before[@]:0:2}") words word
    COMPREPLY=()
    [[ " ${before[*]} " == *" -- "* ]] && return
    [[ ${context[2]--} != -* && $(_sbx_after "${context[@]}") ]] || context=("${context[@]:0:2}")
    words=$(_sbx_after "${context[@]}" "${COMP_WORDS[COMP_CWORD - 1]}")
    for word in ${words:-$(_sbx_after "${context[@]}")}; do
        [[ $word == "$typed"* && ($typed || $word != -*) ]] && COMPREPLY+=("$word")
    done
    return 0
}

complete -o default -F _sbx sbx
