# Completions for sbx, from `sbx help fish`.

# WORD, a tab and its meaning, for each word that may follow these. Fails if there is none.
function __sbx_after
    echo '@TABLE@' | awk -F '\t' -v context="$argv" \
        '$1 == context && !seen[$2]++ { print $2 "\t" $3; found = 1 } END { exit !found }'
end

function __sbx_offers
    set -l before (commandline -opc)
    set before[1] sbx
    contains -- -- $before; and return 1
    set -l context $before[1..3]
    if string match -q -- '-*' "$context[3]"; or not __sbx_after $context >/dev/null
        set context $before[1..2]
    end
    set -l offered (__sbx_after $context $before[-1]; or __sbx_after $context)
    set -l typed (commandline -ct)
    string match -q -- '-*' "$typed"; or set offered (string match -v -- '-*' $offered)
    string match -er -- '^'(string escape --style=regex -- "$typed") $offered
end

complete -c sbx -f -n '__sbx_offers >/dev/null' -a '(__sbx_offers)'
