#!/usr/bin/env bash
# Runs every fuzzer of a build tree for FUZZ_SECONDS (default 30) each. Corpora last in the tree.
set -euo pipefail

for fuzzer in "$1"/tests/fuzz_*; do
    name=${fuzzer##*/fuzz_}
    corpus=$1/corpus/$name
    mkdir -p "$corpus"
    case $name in
    api)
        printf 'App.t.test:80' >"$corpus/host"
        printf 'Bearer a' >"$corpus/token"
        ;;
    audit) printf '%s\n' '{"event":"done"}' '{"event":"done","error":{}}' '{' >"$corpus/seed" ;;
    arguments)
        printf '%s\0' exec --env A=b --timeout 1.5 --no-cmd -- a '"b c' >"$corpus/argv"
        printf '%s\0' exec echo a >"$corpus/line"
        printf '%s\0' ui set --name a --value $'b\n' >"$corpus/ui"
        printf '%s\0' click 1 2 --to 3,4 >"$corpus/click"
        printf '%s\0' type --keys -- '-^a' >"$corpus/type"
        printf '%s\0' create '{"env":{"A":"b"},"exposures":["80:a",{"port":1}],"ttl":1.5}' >"$corpus/json"
        ;;
    config)
        printf '%s\n' 'version: 1' 'network: off' 'workdir: C:\a' 'windows_sandbox: {vgpu: disable}' \
            'allowed_roots: [~/a, b;c]' 'idle_minutes: 5' 'presets: {a: {use: [offline], pids: 9}}' >"$corpus/seed"
        ;;
    controls) printf '%s\n' 'file/save as' '0$@@Editor' '1<@HFile' '2>BASave As...' >"$corpus/seed" ;;
    event)
        printf '%s' '<Event><System><Provider Name="P"/><EventID>1</EventID><Execution ProcessID="4"/>' \
            '<TimeCreated SystemTime="2024-02-29T18:56:48.7Z"/></System><UserData><A>1</A></UserData>' \
            '<EventData><Data Name="N">&amp;&#x41;</Data><Data/></EventData></Event>' >"$corpus/seed"
        for id in 4688 4689 5157; do
            {
                printf '%s' '<Event><System><Provider Name="Microsoft-Windows-Security-Auditing"/>' \
                    "<EventID>$id</EventID></System><EventData>"
                printf '<Data Name="%s">0x6</Data>' {New,}ProcessId NewProcessName CommandLine Status \
                    Protocol Dest{Address,Port}
                printf '</EventData></Event>'
            } >"$corpus/$id"
        done
        ;;
    exchange)
        printf '%s\r\n' 'PUT /a?a=%41 HTTP/1.1' 'Host: [::1]:80' 'Transfer-Encoding: chunked' '' '1' 'b' \
            '0' '' 'GET / HTTP/1.1' 'Host: c' 'Upgrade: websocket' 'Connection: upgrade' \
            'Sec-WebSocket-Version: 13' "Sec-WebSocket-Key: $(printf %022d 0)==" '' >"$corpus/seed"
        printf '%s\r\n' 'HTTP/1.1 200 OK' 'A: b' '' 'c' >"$corpus/response"
        printf 'https://a.test:1/b/' >"$corpus/url"
        ;;
    guest_cmd) printf '%s\n' '@call "a b.cmd" ^&& c ^' 'd' 'rem ||' ':e' 'f "&&" || g' >"$corpus/seed" ;;
    guest_crashes)
        event='<Event><System><Provider Name="%s"/><EventID>%s</EventID></System><EventData>%b</EventData></Event>\0'
        # shellcheck disable=SC2059
        printf "$event" 'Application Error' 1000 \
            '<Data Name="AppName">a.exe</Data><Data Name="ExceptionCode">c0000005</Data>' \
            'Application Hang' 1002 '<Data>a.exe</Data><Data/><Data>10</Data>' \
            '.NET Runtime' 1026 '<Data>Application: a.exe\nException Info: b\n at c</Data>' >"$corpus/seed"
        ;;
    guest_hook) { head -c 80 /dev/zero && printf '<a>&b</a>'; } >"$corpus/seed" ;;
    guest_kernel) printf '7 (a) Z 1 1 1 0 0 4%s 9\nmax 1\n' "$(printf ' 0%.0s' {10..51})" >"$corpus/seed" ;;
    host_files)
        printf '%s\n' '[user]' ' name = "a\"b" # c' '[filter "lfs"] clean' '[includeIf "x"]' 'path=y' >"$corpus/git"
        printf '1:pids:/a\n0::/b\n\0001 2 3 / /c - cgroup d rw,pids\n' >"$corpus/groups"
        ;;
    hosts) printf '%s\n' '*.Example.org.:443' '[::ffff:0x7f.1]:80' >"$corpus/seed" ;;
    http)
        printf '%s\r\n' 'POST http://a.test:81/b?c HTTP/1.1' 'Host: d' 'Transfer-Encoding: chunked' \
            '' '1;e' 'f' '0' 'G: h' '' >"$corpus/seed"
        printf '%s\r\n' 'CONNECT [::1]:443 HTTP/1.1' 'Content-Length: 1' '' >"$corpus/tunnel"
        ;;
    image) printf 'docker://Host.test:5000/a/b-c:V1@sha256:%064d' 0 >"$corpus/seed" ;;
    invocation)
        printf '%s\0' --sandbox a tunnel --json create 80 --server b >"$corpus/family"
        printf '%s\0' exec --json=no -t --env A=b -- a --help >"$corpus/exec"
        printf '%s\0' help mcp install >"$corpus/help"
        ;;
    order)
        printf '%s' '{"allow":["*.a.test.:443"],"block":["b"],"gate":{"high":["c"]},"traced":true,' \
            '"secrets":{"A":"b"},"settings":{"windows_sandbox.vgpu":"disable"}}' >"$corpus/limits"
        printf '%s' '{"event":"step","by":"user","can_ask":1,"reason":"a"}' >"$corpus/call"
        printf 'a.0x7f.test:80' >"$corpus/host"
        ;;
    mask) printf 'ab\na\0aba\0xababa ab\r\na' >"$corpus/seed" ;;
    installed) printf '%s\0' '%a%\c.exe -D:e "f\"g"' 'C:\b' '"%A%\c.exe",0' 'C v1.0' >"$corpus/seed" ;;
    output)
        printf '%s' '00bc:00c0:err:module:import_dll Library a.dll (which is needed by L"C:\\b.exe") not found' \
            >"$corpus/dll"
        printf '%s' 'wine: Unhandled exception 0xe0001234 in thread d4 at address 7B (thread 00d4)' >"$corpus/crash"
        printf '%s\n' 'Line |' '  1 | a' "    | The term 'Get-A' is not recognized" 'Error 1603. abab' >"$corpus/seed"
        ;;
    pe) cp build/windows/samples/*.exe "$corpus" 2>/dev/null || true ;;
    pod)
        printf '%s' '{"status":{"podIP":"a","conditions":[{"type":"Ready","status":"False"}],' \
            '"containerStatuses":[{"state":{"running":{},"waiting":{"reason":"OOMKilled"}}}]},' \
            '"labels":{"a":"b"},"items":[{"spec":{"egress":[1],"podSelector":{"matchLabels":{},' \
            '"matchExpressions":[{"key":"a","operator":"In","values":["b"]}]}}}]}' >"$corpus/seed"
        ;;
    policy)
        printf '%s\n' '--preset node-dev --rw src --inject Makefile:~/a --pids 9 --env A=b --deny **/a' \
            '--ro src --pids 5 --deny b --preset git-only' 'confidential network' >"$corpus/files"
        printf '%s\n' '--network allowlist --allow *.a.test --block b.test --publish 80:81' \
            '--allow c.a.test:443 --publish 80' 'https://A.test:1/b/' >"$corpus/hosts"
        ;;
    records)
        printf '%s\n' '{"event":"exec","number":1,"time":"2024-02-29T18:56:48.700Z","request":{"argv":["a"]}}' \
            '{"event":"done","number":1,"method":"exec","exit_code":1,"duration_ms":5}' >"$corpus/log"
        { printf '\1\1%08d\1' 0 && head -c 200 /dev/zero; } >"$corpus/journal"
        ;;
    result_path) printf 'a.1.b' >"$corpus/seed" ;;
    risk)
        # shellcheck disable=SC2016
        printf '%s\n' 'cd / && sudo env -S "sh -c" $(curl a | tee >(b)) <<E; find -exec rm -r {} +' 'E' \
            'f(){ f|f& }; cmd /c for %i in (1) do rd /s ~; pwsh -enc cgBtAA | iex {a}' >"$corpus/seed"
        ;;
    server_answer)
        printf '%s' '{"name":"a","networks":["off"],"stub_programs":["b"],"desktop":{"name":"a"},' \
            '"sandbox":"20261225-063614-207fa9c1","folder":"/s/tenant-a","screenshots":["c"],' \
            '"sandboxes":[{"sandbox":null}],"policy":{"workspace":"/","timeout_ms":1}}' >"$corpus/seed"
        ;;
    script)
        printf '%s\n' '# a' 'ui wait --name "a ""b" --gone' 'exec --escapes echo "a\n" b' \
            'run a.exe --args -b --wait 5ms' 'job --publish 80:0 -- a' >"$corpus/seed"
        ;;
    snapshot)
        printf '%s\n' 'WINE REGISTRY Version 2' '[A\\B] 1' '@="a\x00e9\0"' '"N"=hex(b):01,02' \
            '"D"=dword:0000002a' >"$corpus/seed"
        ;;
    tool_text)
        printf 'apps, code' >"$corpus/toolsets"
        # shellcheck disable=SC2016
        printf '`sbx stop` --memory-mib --sandbox or SBX_SANDBOX' >"$corpus/hint"
        ;;
    tcp_table) echo '0: 00000000:0050 00000000:0000 0A 0:0 0:0 0 0 0 77 1 0' >"$corpus/seed" ;;
    words)
        printf '%s' 'powershell -ep Bypass -File "a b.ps1"' >"$corpus/line"
        printf '%s' 'http://a:b%40@c.test:80/' >"$corpus/proxy"
        printf '%s' 'file://localhost/C:/a%20b' >"$corpus/uri"
        printf '%s' '2024-02-29T18:56:48.700Z' >"$corpus/time"
        ;;
    esac
    if ! "$fuzzer" -max_total_time="${FUZZ_SECONDS:-30}" -timeout=5 -rss_limit_mb=1024 \
        -artifact_prefix="$1/$name-" "$corpus" >"$1/$name.log" 2>&1; then
        tail -n 40 "$1/$name.log"
        exit 1
    fi
    echo "$name: $(grep '^Done' "$1/$name.log")"
done
