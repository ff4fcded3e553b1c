facts:
  app: 20261225-171713-6872ff1d
  overlay: 20261225-171720-256c715f
  copy: 20261225-171720-6941d734
  checkpoint: ready
  server:
    token: sbx_bf5717d2295ac28fb42c4cadfc226438c018086c1d84a292d57d7a54924888f9
    revoked: sbx_465846b46b8c8f278791d55d61875b4b5c9e52dbffb928e6555442298032df1e
    sandbox: 20261225-171722-223d8b99
    operation: op-b1a388114d6ada5c
files:
  config:
    mode: drwxr-xr-x
  config/sbx:
    mode: drwxr-xr-x
  config/sbx/config.yaml:
    mode: -rw-r--r--
    text: |
      version: 1
      keep_runs_days: 0
      idle_minutes: 7
      network: firewall
      allow: [example.org:443]
      block: ['*.example.net']
      deny: ['*.pem']
      mcp_wait: 20s
      keep_on_exit: false
      desktop_backend: wine
      process_backend: linux
      windows_sandbox:
        workdir: 'C:\work'
        clipboard: disable
        memory_mb: 4096
      approval_timeout: 45s
      risk:
        critical: ['make deploy*']
      region: north
      machine_labels: [disk=fast]
  project:
    mode: drwxr-xr-x
  project/edited:
    mode: -rw-r--r--
    text: |
      old
  project/kept:
    mode: -rw-r--r--
    text: |
      old
  project/removed:
    mode: -rw-r--r--
    text: |
      old
  project/replaced:
    mode: drwxr-xr-x
  project/replaced/old:
    mode: -rw-r--r--
    text: |
      old
  state:
    mode: drwx------
  state/checkpoints:
    mode: drwx------
  state/checkpoints/lock:
    mode: -rw-r--r--
    text: ''
  state/checkpoints/ready.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "parts": {
          "files": [
            "dd6b55c0c8fbc7e7"
          ],
          "files.ledger": [
            "21c7e2c1a5924e0a"
          ],
          "home": [
            "3ce41f7da8791f2b"
          ],
          "tmp": [
            "70bd744c23c8c110"
          ]
        },
        "backend": "linux",
        "system": "Linux 6.1.0",
        "declared": {},
        "workspace": {
          "source": "@HERE@/project",
          "deny_names": [
            "*.pem"
          ],
          "mode": "overlay",
          "since": 1798219041019035825,
          "repository": null
        },
        "checkpoint": "ready",
        "sandbox": "20261225-171720-9838ada9",
        "created_at": "2026-12-25T17:17:21.431Z"
      }
  state/layers:
    mode: drwx------
  state/layers/21c7e2c1a5924e0a:
    mode: -rw-r--r--
    hex: |-
      000000000000f61955c6b08ef41800000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000600
      000065646974656400000000000000000000 <project/edited>  <state/layers/dd6b55c0c8fbc7e7/edited> 04
      0000006c696e6b0000000000000000000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000 <state/layers/dd6b55c0c8fbc7e7/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/layers/dd6b55c0c8fbc7e7/replaced>
  state/layers/3ce41f7da8791f2b:
    mode: drwxr-xr-x
    owner: guest
  state/layers/3ce41f7da8791f2b/note:
    mode: -rw-r--r--
    owner: guest
    text: |
      home
  state/layers/70bd744c23c8c110:
    mode: drwxr-xr-x
    owner: guest
  state/layers/70bd744c23c8c110/note:
    mode: -rw-r--r--
    owner: guest
    text: |
      temporary
  state/layers/dd6b55c0c8fbc7e7:
    mode: drwxr-xr-x
    owner: guest
  state/layers/dd6b55c0c8fbc7e7/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/layers/dd6b55c0c8fbc7e7/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/layers/dd6b55c0c8fbc7e7/removed:
    mode: c---------
  state/layers/dd6b55c0c8fbc7e7/replaced:
    mode: drwxr-xr-x
    owner: guest
    opaque: true
  state/layers/dd6b55c0c8fbc7e7/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/layers/lock:
    mode: -rw-r--r--
    text: ''
  state/live:
    mode: drwx------
  state/registry.lock:
    mode: -rw-r--r--
    text: ''
  state/runs:
    mode: drwx------
  state/runs/20261225-171713-6872ff1d:
    mode: drwx------
  state/runs/20261225-171713-6872ff1d/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T17:17:13.710Z","event":"starting","sandbox":"20261225-171713-6872ff1d","name":null,"backend":"wine","created_at":"2026-12-25T17:17:13.709Z","supervisor_pid":30099,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null}
      {"schema":1,"time":"2026-12-25T17:17:18.155Z","event":"started","system":"Wine 8.0","network":"off","traffic":{},"unenforced":[],"notes":["windows_sandbox.memory_mb has no effect on Wine.","windows_sandbox.clipboard has no effect on Wine."]}
      {"schema":1,"time":"2026-12-25T17:17:18.156Z","event":"step","title":"boot a clean machine","at_ms":0,"duration_ms":4469}
      {"schema":1,"time":"2026-12-25T17:17:18.156Z","event":"launch","request":{"program":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3","debug":true},"number":1,"by":"","cwd":"C:\\work","risk":"low","reasons":[],"programs":["C:\\windows\\system32\\cmd.exe","echo","exit"],"flags":["ungated"]}
      {"schema":1,"time":"2026-12-25T17:17:18.768Z","event":"done","method":"launch","pid":192,"number":1,"duration_ms":613}
      {"schema":1,"time":"2026-12-25T17:17:18.769Z","event":"app","path":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3"}
      {"schema":1,"time":"2026-12-25T17:17:18.769Z","event":"step","title":"launch cmd.exe","at_ms":4469,"duration_ms":614}
      {"schema":1,"time":"2026-12-25T17:17:19.860Z","event":"guest_process_exited","details":{"pid":192,"image":"C:\\windows\\system32\\cmd.exe","running":false,"exit_code":3}}
      {"schema":1,"time":"2026-12-25T17:17:19.865Z","event":"step","title":"wait for it to exit","at_ms":5083,"duration_ms":1094}
      {"schema":1,"time":"2026-12-25T17:17:20.116Z","event":"step","title":"look at the result","at_ms":6178,"screenshot":"@HERE@/state/runs/20261225-171713-6872ff1d/out/shot-001.png","duration_ms":251}
      {"schema":1,"time":"2026-12-25T17:17:20.116Z","event":"verdict","verdict":"fail","reason":"cmd.exe exited with code 3"}
      {"schema":1,"time":"2026-12-25T17:17:20.204Z","event":"stopped","reason":"the run ended"}
  state/runs/20261225-171713-6872ff1d/out:
    mode: drwx------
  state/runs/20261225-171713-6872ff1d/out/report.html:
    mode: -rw-r--r--
    deflated: |
      eNrtnFtz2zYWgN81s/8Bq85u48aUSOpi62LNUorS2q2TyHaSTSYzHYgASUQkwZLQzTv973tAUhIl
      x+k+7OOxEpsEzg3nw00vZ/h3Jl21TTgJVBSOakP9h4Q09q/qPK5DQ8QVJW5A04yrq/pSecblvjmm
      Eb+qrwRfJzJVdeLKWPEYxNaCqeCK8ZVwuZG/7HUCpRKD/7EUq6v6pJA37rm7TIXaGu9kKNxtxRDj
      Hl2GyshSl/wYy5j/OCAi8vN3RhXtD0imtiEvBJZxRj1uiDgUIKldKqFCPnIj1uAb3iceFeGwWTTW
      hrnmqNZPpVTkPzUCbkOZGpkb8AiEQ+EHCrykiwH0GWB20Sc/WK5t2ZcDeM+kp6Ch0+u2ulw3aK/Q
      wC4Z523dkNCEp9DieZ5+XfMw1G9d79Kjhc2EZpk2Si+81oWW0RFCg+vZtp0bFTEkww2XmVhp4z3a
      vTDNQe3P2r8izgQlL5KUezzNjOPgddhn+aDK4e0HwLucea3KAHpW75JalQG0WLvdZtUBmMyyrIvK
      GKyONbdbegy7n/1YWt681zErY/EuO1a7942xMLvXs+0B+RNG09DaeZRK6iBWNH1RmDzTAg1t60m3
      biy6q5afiFU7C3E5z3i64uyJqE5JLlKbS7aFbg9mYp9YnWTTtBodkm0zxSNjKc5JRuPMADMC2Oa5
      P7hbgIk5dRd+KpcxOwwGknm2z1lEN8XS6JPuZcqjAbSkvoj7xCR0qeSAJJQxEfvgvtHJBeSKp14o
      18Y6pUmf0Hi7DnjKdbwBp4ynEPBcpvBghFyz7SYbksGaYmUIeqjfjE1jPat6BH/g1i78gnmrzIWR
      iUd+iGgfcimUJTQGyaN8lE4V3yhDpZA1T6ZRnywTSIdLM76zYqR6wfVJo136tE99Wkc+bR2jSRr7
      GIsUJKC1E2m0C5k8vEbKaSbjbxuFbs3+nDD4r4LTMRzmRUND0FseiDCRJSHdwr4S8s0g/12i0b8H
      xNePx6mCbFTaKOwxsSFgSsHKyRRNlfbB9EzXxkBQf4rZsXfmpwIWp/5tgCK0Ka4X/zKKwYieVeXu
      SSwvLWNotHKeT5ExVslW3uIJf5nyQwCNNoRgt5+q1hSdh/ww4yCEkCYZ5HT3NCDl/LZM8x9aRQWQ
      W+0xnwv54GGbhZk6IJBUJVwa7lohTZXpWHDMJ2WJdLBzW+TzZJ7rjeys8LjDvebF7OqYJ7rwug4A
      gQFz14XoY1nA0zMigGMNDDzXr0TEtSsYVN8TaaYMNxAhe06jzEa7hP/tCXZkNKRVm2Uyu7l2mZvd
      ojGPdYv9MoFdSqUy9k+n82Hj3GscLRu7zDEIzKlyg7/ohRP5SXzVzr4n3WV2ECm2t71EA+awq2dS
      BOujFLnYGYGJwYSrntlUjtB2zedZupLxc5IUM7vY01v5nt7ukKUwIhnLXOec1F/xr/TDktzDTkVu
      ob1+Tvbd2lRh5K/30MbF8R65n7l6jQZlzC3zaGff5eZoFODQ2I2j1vyJOMSFa9KC8DgE0zwjlCSQ
      Ili255BhmPKxJJmbikQ1yE/NWkFnv33MQ+kuBtXjp1iecqmK8/+ZxQRXtEzn/1HKCM44HUwVbSIz
      oYSEcXpiw2GDEjHcGPOJ+QjiLN9MDskohlnNRBHFzkt58aveMAgs242RBZTpPJn5B5RWYARuKKY5
      h9xLAVtfavAV7H+Z5h/nyIbN8q43LA8JF1ZWdlXX60BfEwNrNNRH16i4IOaPpLw1DpvQWxsmO53i
      FKnvLpWEbwAVKxKvZxlpDZtJVUEv7froDWx5sK0FVBEBxMJMkkCuCYWtSL04g7OcAUbtHmyBGs9b
      ecwKY80ibnhiYrUzvDuJ9AiYvrwzNXJSfxnpwQ+b8DZkbDTUQY2aLuFuAD7FP39owfVVR60jzTtB
      lhXqd3B8y3iv+1HvDJcNk7xQAYchwpue9xDW2UHnlsIOFfO9khtyGh+633C1luli3y0979B5r888
      zvadtml3Dcs27M6DddHX/1qN7uXF54PGg5QHW119JatYgyzCHDmyZtl2x7Au4NMywJLteRarBCfV
      IXAYH0yt7PesMNOIeCTT7e/RnAQ004uKex6HrQjuEDoxjf/RDCzWZC5pyr5vppkjLI7f0VAvWjhg
      84VzVTfrMGPg6xAcSMowTauRxH6dwHce+IakvwWJiPq8CY2DOVyouu1z8WH89m5t/vqzLx34eXP/
      Ppi+9x1nPNOvt/7EuYa/rx5fhiKDB9+ZhtPZh7u2w1ufZzPTub5zpuuHj6/eqQf/dethFn5ej2nY
      7b2xM++X9XQydvzZ9XQCqsXzy9cdfxW/DMaba+iAZt2bC4Hxe9f335nOjXmQz3Wvf576zvjt49vH
      T7P2sQ48Tz46zkPVh36eTW8cZ8IitlwEp36gM/OdxexYx/Gv7yfO9PHtRe9gu+wEufHcOR3L9Q1Y
      up3cRB+s7uRUZwrubefJ+O/BTfv24fa3r+b0VOf62nl96zzJ2WLs3K0/RfTfv/jXpzqztfPrJ+dU
      ZwwBf/U3mZm9O8kVSAS+837rnOpMZtNxfPP1c/LJPc3vdPyb49wsnmVyj0yQCTJBJsgEmSATZIJM
      kAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2Tyf2Uife+r
      fh2r2f37u/GHV8gI1w0yQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbI
      BJkgE2SCTJAJMkEm32HyeruUfzTXyfqy9zmvoze+uXvfmaaLG9/3r67qI129z6WJLoN5XPzxIeC6
      IifnMaGK6FqKPGYNMsnLeNJ4u6vfSZTcVfUkQjWGzYPBUf6iawPqUoFipatW2qOHsnzrsAkvtWFR
      krd0vSvtmtdBT0dDxUamrpYIf/XzXJcFpySv1kiiXQ3HsrN4aKr0oNtutCvaIV3GbnCokfm8Xqei
      taZCEU+mMLh8qBuhvqfabVhVl1IudulLebYMK7pYLhGXMm6vyASZIBNkgkyQCTJBJsgEmSATZIJM
      kAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkywXKJyAjXDTJBJsgEmSAT
      ZIJMkAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkywXKJz5VLrFT8a+al
      C4uihveKxoymjMilSpaqrG2YpHwUiL+BaJKWgu9S6fIs41m1/OGufGCwL8EYyFTVR9cMnATf6tDV
      AJ/pu1vGsYj9Z3qnG6GIK1mpXa1deCJp9ex9scJJ/8taxEyusy/ZNlM8atlfTuoonmjH8pmO1jdT
      2AxUFI5q/wWcshdh
  state/runs/20261225-171713-6872ff1d/out/report.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "flow": "run",
        "verdict": "fail",
        "reason": "cmd.exe exited with code 3",
        "app": "cmd.exe",
        "args": "/c echo hi& exit 3",
        "started_at": "2026-12-25T17:17:13.687Z",
        "clean_machine": true,
        "files": [],
        "screenshots": [
          "@HERE@/state/runs/20261225-171713-6872ff1d/out/shot-001.png"
        ],
        "steps": [
          {
            "title": "boot a clean machine",
            "at_ms": 0,
            "duration_ms": 4469
          },
          {
            "title": "launch cmd.exe",
            "at_ms": 4469,
            "duration_ms": 614
          },
          {
            "title": "wait for it to exit",
            "at_ms": 5083,
            "duration_ms": 1094
          },
          {
            "title": "look at the result",
            "at_ms": 6178,
            "screenshot": "@HERE@/state/runs/20261225-171713-6872ff1d/out/shot-001.png",
            "duration_ms": 251
          }
        ],
        "test": null,
        "provisioned": [],
        "process": {
          "running": false,
          "exit_code": 3,
          "stdout": "hi\r\n",
          "stderr": "",
          "truncated": false,
          "pid": 192
        },
        "processes": [
          {
            "pid": 192,
            "image": "C:\\windows\\system32\\cmd.exe",
            "running": false,
            "exit_code": 3
          }
        ],
        "windows": [],
        "crashes": [],
        "missing": [],
        "sandbox": "20261225-171713-6872ff1d",
        "backend": "wine",
        "system": "Wine 8.0",
        "network": "off",
        "unenforced": [],
        "notes": [
          "windows_sandbox.memory_mb has no effect on Wine.",
          "windows_sandbox.clipboard has no effect on Wine."
        ],
        "cause": "exit_code",
        "hint": "that is also how abort() and a failed assert() end",
        "kept": false,
        "duration_ms": 6541,
        "report_json": "@HERE@/state/runs/20261225-171713-6872ff1d/out/report.json",
        "report": "@HERE@/state/runs/20261225-171713-6872ff1d/out/report.md",
        "report_html": "@HERE@/state/runs/20261225-171713-6872ff1d/out/report.html"
      }
  state/runs/20261225-171713-6872ff1d/out/report.md:
    mode: -rw-r--r--
    text: |
      # cmd.exe: fail

      cmd.exe exited with code 3

      - **Next:** that is also how abort() and a failed assert() end
      - **Arguments:** /c echo hi\& exit 3
      - **Ran on:** Wine 8.0 (the wine backend), a clean machine, network off
      - **Sandbox:** 20261225-171713-6872ff1d, started 2026-12-25T17:17:13.687Z, took 6.5 s
      - **Note:** windows\_sandbox.memory\_mb has no effect on Wine.
      - **Note:** windows\_sandbox.clipboard has no effect on Wine.

      ![shot-001.png](shot-001.png)

      ## Timeline

      | At | Step | Outcome | Screenshot |
      |---|---|---|---|
      | 0 s | boot a clean machine | done |  |
      | 4.4 s | launch cmd.exe | done |  |
      | 5 s | wait for it to exit | done |  |
      | 6.1 s | look at the result | done | [shot-001.png](shot-001.png) |

      ## Processes

      | Id | Image | Running | Exit code |
      |---|---|---|---|
      | 192 | C:\\windows\\system32\\cmd.exe | no | 3 |

      ## Standard output

      ```text
      hi
      ```
  state/runs/20261225-171713-6872ff1d/out/shot-001.png:
    mode: -rw-r--r--
    deflated: |
      eNrt2j9IAlEcB/Dfu046DfFQKCjIJ0QuEUVELcZpRkohEg0OJUeQQy0NEtHS6w+U0NASGbgUREtY
      0BiFQaNDRENurkFBUEMEQdoQ74FT8/eW+/HlvvB+H954uWRi3O1qdxGROx6LThE5amMTN7Ta6/0r
      dUbEKR4NT6+w10rYTQFTvx3cHHmstmXv9wtsIX09tOj3M003TG4J+h0+0/bN2lGz9y+oD+tBLr4p
      qERbghLll6dRKWOaliKf3LQiFgUzy88BucpYj3Ca0mc8wIVv4OpDzoSg1pJ8ML5nmqXc4eyqnFkW
      tdjK+WOGUb0r94aUKheOPmXNLl1fmsscdCpVs6Tl5WV0r6YN919OeJSqYbNJZWcnY4V85WRbqeoX
      1N2A6wFc4AIXuMAFLnCBC1zgAhe4wAUucIELXOACF7jABS5wgQtc4AIXuMAFrv9z7fh3OVFHsv4v
      AOhw08AFLnCBC1zgAhe4wAUucIELXOACF7jABS5wgQtc4AIXuMDVkGumeHz+duoJzVPtiY8losWI
      vfEDD9Fu1A==
  state/runs/20261225-171713-6872ff1d/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-171713-6872ff1d",
        "name": null,
        "backend": "wine",
        "created_at": "2026-12-25T17:17:13.709Z",
        "supervisor_pid": 30099,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null
      }
  state/runs/20261225-171720-256c715f:
    mode: drwx------
  state/runs/20261225-171720-256c715f/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T17:17:20.276Z","event":"starting","sandbox":"20261225-171720-256c715f","name":null,"backend":"linux","created_at":"2026-12-25T17:17:20.276Z","supervisor_pid":31380,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"overlay","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T17:17:20.442Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T17:17:20.446Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":261742559999746,"passes_through":false,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["sh","echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T17:17:20.625Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":180}
      {"schema":1,"time":"2026-12-25T17:17:20.640Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-171720-256c715f/out:
    mode: drwx------
  state/runs/20261225-171720-256c715f/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-171720-256c715f",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T17:17:20.276Z",
        "supervisor_pid": 31380,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null,
        "policy": {
          "presets": [],
          "workspace": "@HERE@/project",
          "workspace_mode": "overlay",
          "force_sync_large": false,
          "mirror_env": "minimal",
          "tools": [],
          "tools_alone": false,
          "ro": [],
          "rw": [],
          "deny": [],
          "deny_names": [
            "*.pem"
          ],
          "inject": [],
          "env": [],
          "secrets": [],
          "network": null,
          "timeout_ms": -1,
          "cpu_millis": 0,
          "memory_mib": 0,
          "disk_mib": 0,
          "pids": 0,
          "agent_id": null,
          "labels": {},
          "gate": {
            "timeout_ms": 45000,
            "critical": [
              "make deploy*"
            ]
          }
        }
      }
  state/runs/20261225-171720-256c715f/workspace:
    mode: drwx------
  state/runs/20261225-171720-256c715f/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-171720-256c715f/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-171720-256c715f/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-171720-256c715f/workspace/files/removed:
    mode: c---------
  state/runs/20261225-171720-256c715f/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
    opaque: true
  state/runs/20261225-171720-256c715f/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-171720-256c715f/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400000000000000000000 <project/edited>
      <state/runs/20261225-171720-256c715f/workspace/files/edited> 040000006c696e6b0000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000
      <state/runs/20261225-171720-256c715f/workspace/files/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/runs/20261225-171720-256c715f/workspace/files/replaced>
  state/runs/20261225-171720-256c715f/workspace/files.work:
    mode: drwx------
  state/runs/20261225-171720-256c715f/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798219040277379002,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "overlay"
      }
  state/runs/20261225-171720-6941d734:
    mode: drwx------
  state/runs/20261225-171720-6941d734/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T17:17:20.729Z","event":"starting","sandbox":"20261225-171720-6941d734","name":null,"backend":"linux","created_at":"2026-12-25T17:17:20.729Z","supervisor_pid":31476,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"copy","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T17:17:20.829Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T17:17:20.846Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":118964873923287,"passes_through":false,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["sh","echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T17:17:20.923Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":78}
      {"schema":1,"time":"2026-12-25T17:17:20.933Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-171720-6941d734/out:
    mode: drwx------
  state/runs/20261225-171720-6941d734/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-171720-6941d734",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T17:17:20.729Z",
        "supervisor_pid": 31476,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null,
        "policy": {
          "presets": [],
          "workspace": "@HERE@/project",
          "workspace_mode": "copy",
          "force_sync_large": false,
          "mirror_env": "minimal",
          "tools": [],
          "tools_alone": false,
          "ro": [],
          "rw": [],
          "deny": [],
          "deny_names": [
            "*.pem"
          ],
          "inject": [],
          "env": [],
          "secrets": [],
          "network": null,
          "timeout_ms": -1,
          "cpu_millis": 0,
          "memory_mib": 0,
          "disk_mib": 0,
          "pids": 0,
          "agent_id": null,
          "labels": {},
          "gate": {
            "timeout_ms": 45000,
            "critical": [
              "make deploy*"
            ]
          }
        }
      }
  state/runs/20261225-171720-6941d734/workspace:
    mode: drwx------
  state/runs/20261225-171720-6941d734/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-171720-6941d734/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-171720-6941d734/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-171720-6941d734/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-171720-6941d734/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-171720-6941d734/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400010000000000000000 <project/edited> a48100000000000004000000000000004264a7
      0000000000a18a410aaf8ef4184f1d53b0b08ef418040000006b65707400010000000000000000 <project/kept> a4
      8100000000000004000000000000006264a70000000000d0be490aaf8ef418d03c56b0b08ef4180700000072656d6f76
      656400010000000000000000 <project/removed> a48100000000000004000000000000007264a7000000000044d34
      40aaf8ef418ae6758b0b08ef418080000007265706c6163656400010000000000000000 <project/replaced> ed410
      0000000000000100000000000008264a70000000000ebcd460aaf8ef418d91e9ab0b08ef4180c0000007265706c61636
      5642f6f6c6400010000000000000000 <project/replaced/old> a48100000000000004000000000000009264a7000
      000000003e6470aaf8ef41861f39bb0b08ef418040000006b65707400090000000000000000 <project/kept>
      a48100000000000004000000000000006264a70000000000d0be490aaf8ef418d03c56b0b08ef418
  state/runs/20261225-171720-6941d734/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798219040749565013,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "copy"
      }
  state/runs/20261225-171720-9838ada9:
    mode: drwx------
  state/runs/20261225-171720-9838ada9/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T17:17:21.006Z","event":"starting","sandbox":"20261225-171720-9838ada9","name":null,"backend":"linux","created_at":"2026-12-25T17:17:21.005Z","supervisor_pid":31544,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T17:17:21.100Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":["deny: a pattern does not cover files that the host makes later"],"notes":[]}
      {"schema":1,"time":"2026-12-25T17:17:21.120Z","event":"exec","request":{"env":{},"debug":false,"line":"echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link; echo home >~/note; echo temporary >/tmp/note","best_shell":true,"timeout_ms":-1,"id":23137822372778,"passes_through":true,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T17:17:21.204Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":84}
      {"schema":1,"time":"2026-12-25T17:17:21.244Z","event":"sealing"}
      {"schema":1,"time":"2026-12-25T17:17:21.431Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":["deny: a pattern does not cover files that the host makes later"],"notes":[]}
      {"schema":1,"time":"2026-12-25T17:17:21.889Z","event":"stopped","reason":"it was stopped"}
  state/runs/20261225-171720-9838ada9/out:
    mode: drwx------
  state/runs/20261225-171720-9838ada9/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-171720-9838ada9",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T17:17:21.005Z",
        "supervisor_pid": 31544,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null,
        "policy": {
          "presets": [],
          "workspace": "@HERE@/project",
          "workspace_mode": "auto",
          "force_sync_large": false,
          "mirror_env": "minimal",
          "tools": [],
          "tools_alone": false,
          "ro": [],
          "rw": [],
          "deny": [],
          "deny_names": [
            "*.pem"
          ],
          "inject": [],
          "env": [],
          "secrets": [],
          "network": null,
          "timeout_ms": -1,
          "cpu_millis": 0,
          "memory_mib": 0,
          "disk_mib": 0,
          "pids": 0,
          "agent_id": null,
          "labels": {},
          "gate": {
            "timeout_ms": 45000,
            "critical": [
              "make deploy*"
            ]
          }
        }
      }
  state/runs/20261225-171720-9838ada9/workspace:
    mode: drwx------
  state/runs/20261225-171720-9838ada9/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-171720-9838ada9/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      000000000000f61955c6b08ef41800000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000600
      000065646974656400000000000000000000 <project/edited>  <state/layers/dd6b55c0c8fbc7e7/edited> 04
      0000006c696e6b0000000000000000000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000 <state/layers/dd6b55c0c8fbc7e7/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/layers/dd6b55c0c8fbc7e7/replaced>
  state/runs/20261225-171720-9838ada9/workspace/files.work:
    mode: drwx------
  state/runs/20261225-171720-9838ada9/workspace/layers.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "parts": {
          "files": [
            "dd6b55c0c8fbc7e7"
          ]
        }
      }
  state/runs/20261225-171720-9838ada9/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798219041019035825,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "overlay",
        "denied_in_layers": []
      }
  state/server:
    mode: drwx------
  state/server/lock:
    mode: -rw-r--r--
    text: ''
  state/server/server.db:
    mode: -rw-r--r--
    sql: |
      BEGIN TRANSACTION;
      CREATE TABLE operations (  id TEXT PRIMARY KEY,  tenant TEXT NOT NULL,  token TEXT NOT NULL,  kind TEXT NOT NULL,  sandbox TEXT,  idempotency_key TEXT,  fingerprint TEXT,  state TEXT NOT NULL,  created_at TEXT NOT NULL,  ended_at TEXT,  error JSON TEXT,  result JSON TEXT);
      INSERT INTO "operations" VALUES('op-38f3eb5d2df8f47b','acme','tok-927436de','create','20261225-171722-223d8b99',NULL,NULL,'succeeded','2026-12-25T17:17:22.222Z','2026-12-25T17:17:22.348Z',NULL,'{"schema":1,"sandbox":"20261225-171722-223d8b99","name":"served","backend":"linux","created_at":"2026-12-25T17:17:22.243Z","supervisor_pid":31828,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}},"kept":true,"expires_at":"2026-12-26T17:17:22.346Z","idle_timeout_ms":420000,"state":"running","folder":"@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99","isolation":"container","tunnels":[],"unenforced":[],"workdir":null,"network":"off","system":"Linux 6.1.0","notes":[],"address":null,"resources":{"memory_mb":null,"gpu":false,"screen":null,"cpu_millis":null,"disk_mib":null,"pids":null},"workspace":{"path":"/workspace","mode":"copy"},"home":"@HERE@","denied":[],"guest":{"healthy":true,"version":"0.1.0","powershell":false}}');
      INSERT INTO "operations" VALUES('op-b1a388114d6ada5c','acme','tok-927436de','exec','20261225-171722-223d8b99','once','4089c33b6ef854be8aa45977b5bc53a05b2fd0754317a697936a9366d26dbc82','succeeded','2026-12-25T17:17:22.369Z','2026-12-25T17:17:22.418Z',NULL,'{"schema":1,"sandbox":"20261225-171722-223d8b99","backend":"linux","ending":"exited","exit_code":0,"signal":null,"timed_out":false,"out_of_memory":false,"risk":"low","notes":[],"risk_reasons":[],"stdout":"hi\n","stderr":"","truncated":false}');
      INSERT INTO "operations" VALUES('op-e724d6ba467bb1c6','acme','tok-927436de','stop','20261225-171722-223d8b99',NULL,NULL,'succeeded','2026-12-25T17:17:22.428Z','2026-12-25T17:17:22.458Z',NULL,'{"schema":1,"sandbox":"20261225-171722-223d8b99","backend":"linux","state":"stopped","folder":"@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99","files":["@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/audit.jsonl","@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/sandbox.json"]}');
      CREATE TABLE sandboxes (  id TEXT PRIMARY KEY,  tenant TEXT NOT NULL,  name TEXT,  backend TEXT NOT NULL,  state TEXT NOT NULL,  memory_mib INTEGER NOT NULL,  cpu_millis INTEGER NOT NULL,  details JSON TEXT NOT NULL,  created_at TEXT NOT NULL,  ended_at TEXT,  reason TEXT) WITHOUT ROWID;
      INSERT INTO "sandboxes" VALUES('20261225-171722-223d8b99','acme','served','linux','stopped',0,0,'{"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","network":"off","isolation":"container","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}','2026-12-25T17:17:22.223Z','2026-12-25T17:17:22.436Z','it was stopped');
      CREATE TABLE tokens (  id TEXT PRIMARY KEY,  hash TEXT NOT NULL UNIQUE,  tenant TEXT NOT NULL,  admin BOOLEAN NOT NULL,  name TEXT,  created_at TEXT NOT NULL,  revoked_at TEXT);
      INSERT INTO "tokens" VALUES('tok-927436de','b1774ad0c4423edfba8f0469dc01790060725d7a899c3c0f60fad1a36fd5a658','acme',0,NULL,'2026-12-25T17:17:22.091Z',NULL);
      INSERT INTO "tokens" VALUES('tok-0750683d','4ef11c115787630665e82774cb4bf3353a3b27a99300e9a323f80d1a5c60c44e','acme',0,NULL,'2026-12-25T17:17:22.139Z','2026-12-25T17:17:22.174Z');
      CREATE INDEX live_sandboxes ON sandboxes (tenant) WHERE ended_at IS NULL;
      CREATE INDEX named_sandboxes ON sandboxes (tenant, name) WHERE name IS NOT NULL;
      CREATE UNIQUE INDEX keyed_operations ON operations (tenant, idempotency_key)  WHERE idempotency_key IS NOT NULL;
      COMMIT;
      PRAGMA user_version = 1;
  state/server/tenant-acme-822b33ad:
    mode: drwx------
  state/server/tenant-acme-822b33ad/live:
    mode: drwx------
  state/server/tenant-acme-822b33ad/registry.lock:
    mode: -rw-r--r--
    text: ''
  state/server/tenant-acme-822b33ad/runs:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T17:17:22.244Z","event":"starting","sandbox":"20261225-171722-223d8b99","name":"served","backend":"linux","created_at":"2026-12-25T17:17:22.243Z","supervisor_pid":31828,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T17:17:22.345Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T17:17:22.389Z","event":"exec","request":{"env":{},"debug":false,"argv":["echo","hi"],"timeout_ms":300000,"id":54211641619518,"passes_through":false,"no_input":true},"number":1,"by":"remote tok-927436de","cwd":"/workspace","risk":"low","reasons":[],"programs":["echo"],"flags":[]}
      {"schema":1,"time":"2026-12-25T17:17:22.417Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":28,"stdout":"hi\n"}
      {"schema":1,"time":"2026-12-25T17:17:22.436Z","event":"stopped","reason":"it was stopped"}
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/out:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-171722-223d8b99",
        "name": "served",
        "backend": "linux",
        "created_at": "2026-12-25T17:17:22.243Z",
        "supervisor_pid": 31828,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null,
        "tenant": "acme",
        "policy": {
          "presets": [],
          "workspace": null,
          "workspace_mode": "auto",
          "force_sync_large": false,
          "mirror_env": "minimal",
          "tools": [],
          "tools_alone": false,
          "ro": [],
          "rw": [],
          "deny": [],
          "deny_names": [
            "*.pem"
          ],
          "inject": [],
          "env": [],
          "secrets": [],
          "network": null,
          "timeout_ms": -1,
          "cpu_millis": 0,
          "memory_mib": 0,
          "disk_mib": 0,
          "pids": 0,
          "agent_id": null,
          "labels": {},
          "gate": {
            "timeout_ms": 45000,
            "critical": [
              "make deploy*"
            ]
          }
        }
      }
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/workspace:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/workspace/files:
    mode: drwx------
    owner: guest
  state/server/tenant-acme-822b33ad/runs/20261225-171722-223d8b99/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "/workspace",
        "source": null,
        "inode": 0,
        "since": 1798219042250317681,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "copy"
      }
