#compdef sbx
# Completions for sbx, from `sbx help zsh`.

# WORD:MEANING for each word that may follow these.
_sbx_after() {
    awk -F '\t' -v context="$*" '$1 == context && !seen[$2]++ { print $2 ($3 ? ":" $3 : "") }' <<<'@TABLE@'
}

_sbx() {
    local -a before=("${(@)words[2,CURRENT-1]}") offered
    local -a known=(sbx "${(@)before[1,2]}")
    if (( ${before[(Ie)--]} )); then
        _files
        return
    fi
    [[ ${known[3]:--} != -* && -n $(_sbx_after $known) ]] || known=("${(@)known[1,2]}")
    offered=(${(f)"$(_sbx_after $known $words[CURRENT-1])"})
    (( $#offered )) || offered=(${(f)"$(_sbx_after $known)"})
    [[ $PREFIX == -* ]] || offered=(${offered:#-*})
    _describe 'sbx' offered || _files
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _sbx "$@"
else
    compdef _sbx sbx
fi
