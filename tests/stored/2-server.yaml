facts:
  app: 20261225-162938-8518bb33
  overlay: 20261225-162947-384af3e4
  copy: 20261225-162947-878b1780
  checkpoint: ready
  server:
    token: sbx_40c4ac8282c3f774a86975b04e8d06f8f5f7741709d9c5980285201a360808b3
    revoked: sbx_2a9ec1bff08b90b8178d531a627e57979b349416fc2b74af1d9e988d93ec4a41
    sandbox: 20261225-162949-8733a342
    operation: op-1580e34aca31da93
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
            "ac20009b454d5854"
          ],
          "files.ledger": [
            "85dd8e3dc259a00f"
          ],
          "home": [
            "98623c73b7b91d17"
          ],
          "tmp": [
            "57951727c4c58c17"
          ]
        },
        "backend": "linux",
        "system": "Linux 6.1.0",
        "workspace": {
          "source": "@HERE@/project",
          "deny_names": [
            "*.pem"
          ],
          "mode": "overlay",
          "since": 1798216188492410800,
          "repository": null
        },
        "checkpoint": "ready",
        "sandbox": "20261225-162948-363fcb3e",
        "created_at": "2026-12-25T16:29:49.119Z"
      }
  state/layers:
    mode: drwx------
  state/layers/57951727c4c58c17:
    mode: drwxr-xr-x
    owner: guest
  state/layers/57951727c4c58c17/note:
    mode: -rw-r--r--
    owner: guest
    text: |
      temporary
  state/layers/85dd8e3dc259a00f:
    mode: -rw-r--r--
    hex: |-
      0000000000000d7d10a8188cf41800000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000600
      000065646974656400000000000000000000 <project/edited>  <state/layers/ac20009b454d5854/edited> 04
      0000006c696e6b0000000000000000000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000 <state/layers/ac20009b454d5854/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/layers/ac20009b454d5854/replaced>
  state/layers/98623c73b7b91d17:
    mode: drwxr-xr-x
    owner: guest
  state/layers/98623c73b7b91d17/note:
    mode: -rw-r--r--
    owner: guest
    text: |
      home
  state/layers/ac20009b454d5854:
    mode: drwxr-xr-x
    owner: guest
  state/layers/ac20009b454d5854/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/layers/ac20009b454d5854/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/layers/ac20009b454d5854/removed:
    mode: c---------
  state/layers/ac20009b454d5854/replaced:
    mode: drwxr-xr-x
    owner: guest
    opaque: true
  state/layers/ac20009b454d5854/replaced/new:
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
  state/runs/20261225-162938-8518bb33:
    mode: drwx------
  state/runs/20261225-162938-8518bb33/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:29:38.863Z","event":"starting","sandbox":"20261225-162938-8518bb33","name":null,"backend":"wine","created_at":"2026-12-25T16:29:38.862Z","supervisor_pid":2605,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null}
      {"schema":1,"time":"2026-12-25T16:29:45.291Z","event":"started","system":"Wine 8.0","network":"off","traffic":{},"unenforced":[],"notes":["windows_sandbox.memory_mb has no effect on Wine.","windows_sandbox.clipboard has no effect on Wine."]}
      {"schema":1,"time":"2026-12-25T16:29:45.291Z","event":"step","title":"boot a clean machine","at_ms":12,"duration_ms":6452}
      {"schema":1,"time":"2026-12-25T16:29:45.292Z","event":"launch","request":{"program":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3","debug":true},"number":1,"by":"","cwd":"C:\\work","risk":"low","reasons":[],"programs":["C:\\windows\\system32\\cmd.exe","echo","exit"],"flags":["ungated"]}
      {"schema":1,"time":"2026-12-25T16:29:45.556Z","event":"done","method":"launch","pid":192,"number":1,"duration_ms":264}
      {"schema":1,"time":"2026-12-25T16:29:45.556Z","event":"app","path":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3"}
      {"schema":1,"time":"2026-12-25T16:29:45.556Z","event":"step","title":"launch cmd.exe","at_ms":6464,"duration_ms":265}
      {"schema":1,"time":"2026-12-25T16:29:46.624Z","event":"guest_process_exited","details":{"pid":192,"image":"C:\\windows\\system32\\cmd.exe","running":false,"exit_code":3}}
      {"schema":1,"time":"2026-12-25T16:29:46.627Z","event":"step","title":"wait for it to exit","at_ms":6729,"duration_ms":1070}
      {"schema":1,"time":"2026-12-25T16:29:47.109Z","event":"step","title":"look at the result","at_ms":7800,"screenshot":"@HERE@/state/runs/20261225-162938-8518bb33/out/shot-001.png","duration_ms":482}
      {"schema":1,"time":"2026-12-25T16:29:47.109Z","event":"verdict","verdict":"fail","reason":"cmd.exe exited with code 3"}
      {"schema":1,"time":"2026-12-25T16:29:47.312Z","event":"stopped","reason":"the run ended"}
  state/runs/20261225-162938-8518bb33/out:
    mode: drwx------
  state/runs/20261225-162938-8518bb33/out/report.html:
    mode: -rw-r--r--
    deflated: |
      eNrtnFtz2zYWgN81s/8Bq85u48aUSOpi3awppSit3TqJL0k2mc50IAIkEZEES0I37+S/7wFJSZQc
      Z/dhH08ycUgA5/odgPDLGf2dSVdtE04CFYXj2kj/R0Ia+5d1HtdhIOKKEjegacbVZX2pPKO3H45p
      xC/rK8HXiUxVnbgyVjyGZWvBVHDJ+Eq43Mhf9jKBUonB/1qK1WV9Wqw37rm7TIXaGu9kKNxtRRHj
      Hl2GyshSl/wYy5j/OCQi8vN3RhUdDEmmtiEvFizjjHrcEHEoYKU2qYQK+diNWINv+IB4VISjZjFY
      G+WS49oglVKRf9cImA1lamRuwCNYHAo/UGAlXQxhzgC1iwH5wXJty+4N4T2TnoKBTr/b6nI9oK3C
      AOsxztt6IKEJT2HE8zz9uuZhqN+6Xs+jhc6EZplWSi+81oVeoz2EAdezbTtXKmJIhhsuM7HSyvu0
      e2Gaw9rX2s8RZ4KSF0nKPZ5mxrHz2u2zPKgyvH0AvMuZ16oE0Lf6PWpVAmixdrvNqgGYzLKsi0oM
      Vsea2y0dw+7PPpaWN+93zEosXq9jtfvfiIXZ/b5tD8lXiKahpXMvldROrGj6olB5phc0tK4n03qw
      mK5qfrKsOlksl/OMpyvOnizVKcmX1OaSbWHag0ocEKuTbJpWo0OybaZ4ZCzFOclonBmgRgDbPPcH
      cwtQMafuwk/lMmaHYCCZZ/ucRXRTbI0B6fZSHg1hJPVFPCAmoUslhyShjInYB/ONTr5ArnjqhXJt
      rFOaDAiNt+uAp1z7G3DKeAoOz2UKD0bINdtusiEZ7ClWuqBD/aZvGutZ1SLYA7N2YRfUW2UujEw8
      8oNHe5fLRVlCY1h5lI/SqOIbZagUsubJNBqQZQLpcGnGd1qMVG+4AWm0S5v2qU3ryKatfTRJY+9j
      kYIEpHZLGu1iTe5eI+U0k/G3lcK0Zn9OGPxTwWkMh7poaAj6yIMlTGRJSLdwroR8M8x/lmj0zyHx
      9eNxqiAblTEKZ0xsCCgp2DmZoqnSNpiudK0MFuq/RXXsjfmpgM2pfxogCGOK682/jGJQoquqPD2J
      5aWlD41WzvMpMsYq2cpHPOEvU35woNEGF+z2U9GaovOQHyoOXAhpkkFOd09DUta3ZZr/0CIqgNxq
      i3kt5MHDMQuVOiSQVCVcGu5GIU2Vciw45kVZIh3uzBb5PKlzfZCdFRZ3uNe8qK6OeSILr+sAEBhQ
      uy54H8sCnq6IAD5roOC5eSUirk1BUANPpJky3ECE7DmJMhvtEv63C+xIaUirOstkdnPpMje7TWMe
      yxbnZQKnlEpl7J+W8+Hg3EscbRu7zPHXmisZPydJURHFWdjKz8J2hyyFEclY5lGek/or/oV+WJJ7
      2OHkBsbr52Q/rVUVSv772dO4OD5b9sR1bQclxpZ5dCIOyiPzKO9g0NixqjV/Ig5x4XqxIDwOQTXP
      CCWJcBWU+zkkF0olliRzU5GoBvmpWYN7RnWPz0PpLobVY7soa7lUxXfzmSKEq02mM/8oZQTfBu0M
      aB540l3qD14iM6GEhDg9seGwsUUMN60c6CMsZ/kmPCSjCLOaicKLnZXywlT9MhMo942RBZTpPJn5
      XxBagRL4spvmHHIvBRwZqcFXcG5kumLjHNmoWd6RRuXh6kJFZpd1XT/6ehVY45E+8sfFxSp/JOVt
      a9SE2doo2ckUp299dxkjfAOoWJF4XWWkNWomVQG9JerjN3BUwHEQUEUEEAszSQK5JhS2sHpxBt9A
      Bhi1edAFYjwf5TErlDULv+GJidVO8e4E1xEwfellauyk/jLSwY+a8DZibDzSTo2bLuFuADbFP39o
      wbVPe609zSdhLSvE7+CzJ+O97Ee9o3oNk7xQAYcQ4U3XPbh1dpC5obCzY74XckNO48P0G67WMl3s
      p6XnHSbv9beCs/2kbdpdw7INu/NgdQd2f9DqNXqt/ueDxIOUB109fZWpaIMsQo0cabNsu2NYXbvf
      6hlwgevN561WxTmpDo5DfFBa2Z9ZoaYR8Uim2z+jOQlopjcV9zzuKkgQ0Ylp/I9qYLMmc0lT9n01
      zRxh8dkaj/SmhQ9TvnEu62YdKgZ+jYCDXBmmaTWS2K8T+F0BfrPQvz2IiPq8CYPDOVxEuu1z8WHy
      9m5t/vaLLx348+b+fTB77zvO5Fa/3vhT5wr+f/X4MhQZPPjOLJzdfrhrO7z1+fbWdK7unNn64eOr
      d+rBf916uA0/ryc07Pbf2Jn363o2nTj+7dVsCqLF88vXHX8VvwwmmyuYgGE9my8C5feu778znWvz
      sD6Xvfpl5juTt49vHz/dto9l4Hn60XEeqjb08+3s2nGmLGLLRXBqByYz31ncHss4/tX91Jk9vr3o
      H3SXk7BuMndOY7m6Bk030+vog9WdnsrMwLztPIn/Hsy0bx5ufv9izk5lrq6c1zfOk5wtJs7d+lNE
      //Wrf3Uqc7t2fvvknMpMwOEv/iYzs3cnuYIVge+83zqnMtPb2SS+/vI5+eSe5nc2+d1xrhfPMrlH
      JsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkg
      E2SCTJAJMvm/MpG+90W/TtTt/fu7yYdXyAj3DTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEm
      yASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbfYfJ6u5R/NdfJutf/nPfRm1zfve/M0sW17/uXl/Wx
      7t7n0kS3wTxu/vgQcN2Rk/OYUEV0L0UeswaZ5m08abzd9e8kSu66ehKhGqPmQeE4f9G9AXWrQLHS
      XSvt8UPZ9nTUhJfaqGhlW5retUTN+4en45FiY8smUTZqwpN+m+uG2pTk/RpJtOviWE4WD02VHqS7
      jTY5SId0GbvBoUvm9+QuKnJrKhTxZAoB5uFuhPqe8EWjVzUq5WKXwpRny7Aiiy0TcTvjEYtMkAky
      QSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEmyASZ
      IBNsmYiMcN8gE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEm
      yASZIBNsmfhcy8RKx79m3r6waGx4r2jMaMqIXKpkqcr+hknKx4H4GyxN0nLhu1S6PMt4Vm2BuGsf
      GOzbMAYyVfXxFQMjwbcmdDfAZ+bulnEsYv+Z2dlGKOJKVkpXexeerLT69r5Z4XTwx1rETK6zP7Jt
      pnjUsv846aR4Ih3LZyZa30xhM1BROK79B91l1kw=
  state/runs/20261225-162938-8518bb33/out/report.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "flow": "run",
        "verdict": "fail",
        "reason": "cmd.exe exited with code 3",
        "app": "cmd.exe",
        "args": "/c echo hi& exit 3",
        "started_at": "2026-12-25T16:29:38.839Z",
        "clean_machine": true,
        "files": [],
        "screenshots": [
          "@HERE@/state/runs/20261225-162938-8518bb33/out/shot-001.png"
        ],
        "steps": [
          {
            "title": "boot a clean machine",
            "at_ms": 12,
            "duration_ms": 6452
          },
          {
            "title": "launch cmd.exe",
            "at_ms": 6464,
            "duration_ms": 265
          },
          {
            "title": "wait for it to exit",
            "at_ms": 6729,
            "duration_ms": 1070
          },
          {
            "title": "look at the result",
            "at_ms": 7800,
            "screenshot": "@HERE@/state/runs/20261225-162938-8518bb33/out/shot-001.png",
            "duration_ms": 482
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
        "sandbox": "20261225-162938-8518bb33",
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
        "duration_ms": 8521,
        "report_json": "@HERE@/state/runs/20261225-162938-8518bb33/out/report.json",
        "report": "@HERE@/state/runs/20261225-162938-8518bb33/out/report.md",
        "report_html": "@HERE@/state/runs/20261225-162938-8518bb33/out/report.html"
      }
  state/runs/20261225-162938-8518bb33/out/report.md:
    mode: -rw-r--r--
    text: |
      # cmd.exe: fail

      cmd.exe exited with code 3

      - **Next:** that is also how abort() and a failed assert() end
      - **Arguments:** /c echo hi\& exit 3
      - **Ran on:** Wine 8.0 (the wine backend), a clean machine, network off
      - **Sandbox:** 20261225-162938-8518bb33, started 2026-12-25T16:29:38.839Z, took 8.5 s
      - **Note:** windows\_sandbox.memory\_mb has no effect on Wine.
      - **Note:** windows\_sandbox.clipboard has no effect on Wine.

      ![shot-001.png](shot-001.png)

      ## Timeline

      | At | Step | Outcome | Screenshot |
      |---|---|---|---|
      | 12 ms | boot a clean machine | done |  |
      | 6.4 s | launch cmd.exe | done |  |
      | 6.7 s | wait for it to exit | done |  |
      | 7.8 s | look at the result | done | [shot-001.png](shot-001.png) |

      ## Processes

      | Id | Image | Running | Exit code |
      |---|---|---|---|
      | 192 | C:\\windows\\system32\\cmd.exe | no | 3 |

      ## Standard output

      ```text
      hi
      ```
  state/runs/20261225-162938-8518bb33/out/shot-001.png:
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
  state/runs/20261225-162938-8518bb33/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-162938-8518bb33",
        "name": null,
        "backend": "wine",
        "created_at": "2026-12-25T16:29:38.862Z",
        "supervisor_pid": 2605,
        "placement": {
          "host": "local",
          "region": "north",
          "labels": [
            "disk=fast"
          ]
        },
        "isolation_rule": null
      }
  state/runs/20261225-162947-384af3e4:
    mode: drwx------
  state/runs/20261225-162947-384af3e4/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:29:47.406Z","event":"starting","sandbox":"20261225-162947-384af3e4","name":null,"backend":"linux","created_at":"2026-12-25T16:29:47.405Z","supervisor_pid":3599,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"overlay","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T16:29:47.659Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:29:47.660Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":243506275221151,"passes_through":false,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["sh","echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T16:29:47.794Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":135}
      {"schema":1,"time":"2026-12-25T16:29:47.831Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-162947-384af3e4/out:
    mode: drwx------
  state/runs/20261225-162947-384af3e4/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-162947-384af3e4",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T16:29:47.405Z",
        "supervisor_pid": 3599,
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
  state/runs/20261225-162947-384af3e4/workspace:
    mode: drwx------
  state/runs/20261225-162947-384af3e4/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-162947-384af3e4/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-162947-384af3e4/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-162947-384af3e4/workspace/files/removed:
    mode: c---------
  state/runs/20261225-162947-384af3e4/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
    opaque: true
  state/runs/20261225-162947-384af3e4/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-162947-384af3e4/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400000000000000000000 <project/edited>
      <state/runs/20261225-162947-384af3e4/workspace/files/edited> 040000006c696e6b0000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000
      <state/runs/20261225-162947-384af3e4/workspace/files/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/runs/20261225-162947-384af3e4/workspace/files/replaced>
  state/runs/20261225-162947-384af3e4/workspace/files.work:
    mode: drwx------
  state/runs/20261225-162947-384af3e4/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798216187407013368,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "overlay"
      }
  state/runs/20261225-162947-878b1780:
    mode: drwx------
  state/runs/20261225-162947-878b1780/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:29:47.968Z","event":"starting","sandbox":"20261225-162947-878b1780","name":null,"backend":"linux","created_at":"2026-12-25T16:29:47.967Z","supervisor_pid":3680,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"copy","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T16:29:48.097Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:29:48.098Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":181887025147749,"passes_through":false,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["sh","echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T16:29:48.237Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":139}
      {"schema":1,"time":"2026-12-25T16:29:48.280Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-162947-878b1780/out:
    mode: drwx------
  state/runs/20261225-162947-878b1780/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-162947-878b1780",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T16:29:47.967Z",
        "supervisor_pid": 3680,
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
  state/runs/20261225-162947-878b1780/workspace:
    mode: drwx------
  state/runs/20261225-162947-878b1780/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-162947-878b1780/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-162947-878b1780/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-162947-878b1780/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-162947-878b1780/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-162947-878b1780/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400010000000000000000 <project/edited> a481000000000000040000000000000072e4ac
      00000000003ace9f56168cf418ee4c4379188cf418040000006b65707400010000000000000000 <project/kept> a4
      81000000000000040000000000000073e4ac000000000037a0a756168cf41874134579188cf4180700000072656d6f76
      656400010000000000000000 <project/removed> a481000000000000040000000000000074e4ac0000000000fc7aa
      256168cf4189c0f157b188cf418080000007265706c6163656400010000000000000000 <project/replaced> ed410
      00000000000001000000000000075e4ac0000000000fc7aa256168cf4189c0f157b188cf4180c0000007265706c61636
      5642f6f6c6400010000000000000000 <project/replaced/old> a481000000000000040000000000000076e4ac000
      0000000ebdfa556168cf4183990617b188cf418040000006b65707400090000000000000000 <project/kept>
      a481000000000000040000000000000073e4ac000000000037a0a756168cf41874134579188cf418
  state/runs/20261225-162947-878b1780/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798216187968941768,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "copy"
      }
  state/runs/20261225-162948-363fcb3e:
    mode: drwx------
  state/runs/20261225-162948-363fcb3e/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:29:48.461Z","event":"starting","sandbox":"20261225-162948-363fcb3e","name":null,"backend":"linux","created_at":"2026-12-25T16:29:48.461Z","supervisor_pid":3750,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T16:29:48.712Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":["deny: a pattern does not cover files that the host makes later"],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:29:48.754Z","event":"exec","request":{"env":{},"debug":false,"line":"echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link; echo home >~/note; echo temporary >/tmp/note","best_shell":true,"timeout_ms":-1,"id":241786058653969,"passes_through":true,"no_input":false,"hears_news":true},"number":1,"by":"user","cwd":"@HERE@/project","risk":"medium","reasons":[{"rule":"recursive_delete","level":"medium","text":"deletes recursively, inside the sandbox"}],"programs":["echo","rm","mkdir","chmod","ln"],"flags":[]}
      {"schema":1,"time":"2026-12-25T16:29:48.873Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":120}
      {"schema":1,"time":"2026-12-25T16:29:48.908Z","event":"sealing"}
      {"schema":1,"time":"2026-12-25T16:29:49.119Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":["deny: a pattern does not cover files that the host makes later"],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:29:49.472Z","event":"stopped","reason":"it was stopped"}
  state/runs/20261225-162948-363fcb3e/out:
    mode: drwx------
  state/runs/20261225-162948-363fcb3e/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-162948-363fcb3e",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T16:29:48.461Z",
        "supervisor_pid": 3750,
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
  state/runs/20261225-162948-363fcb3e/workspace:
    mode: drwx------
  state/runs/20261225-162948-363fcb3e/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-162948-363fcb3e/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0000000000000d7d10a8188cf41800000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000600
      000065646974656400000000000000000000 <project/edited>  <state/layers/ac20009b454d5854/edited> 04
      0000006c696e6b0000000000000000000000000000000000000000000000000000000000000000000000000000000000
      000000000000000000 <state/layers/ac20009b454d5854/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/layers/ac20009b454d5854/replaced>
  state/runs/20261225-162948-363fcb3e/workspace/files.work:
    mode: drwx------
  state/runs/20261225-162948-363fcb3e/workspace/layers.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "parts": {
          "files": [
            "ac20009b454d5854"
          ]
        }
      }
  state/runs/20261225-162948-363fcb3e/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798216188492410800,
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
      INSERT INTO "operations" VALUES('op-a19563f58cc6806e','acme','tok-7b4012da','create','20261225-162949-8733a342',NULL,NULL,'succeeded','2026-12-25T16:29:49.870Z','2026-12-25T16:29:50.083Z',NULL,'{"schema":1,"sandbox":"20261225-162949-8733a342","name":"served","backend":"linux","created_at":"2026-12-25T16:29:49.907Z","supervisor_pid":3960,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{"team":"blue"},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}},"kept":true,"expires_at":"2026-12-26T16:29:50.073Z","idle_timeout_ms":420000,"state":"running","folder":"@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342","isolation":"container","tunnels":[],"unenforced":[],"workdir":null,"network":"off","system":"Linux 6.1.0","notes":[],"address":null,"resources":{"memory_mb":null,"gpu":false,"screen":null,"cpu_millis":null,"disk_mib":null,"pids":null},"workspace":{"path":"/workspace","mode":"copy"},"home":"@HERE@","denied":[],"guest":{"healthy":true,"version":"0.1.0","powershell":false}}');
      INSERT INTO "operations" VALUES('op-1580e34aca31da93','acme','tok-7b4012da','exec','20261225-162949-8733a342','once','d34436dd860ecb2915d3af966ce7767244ee2d26979fd52efd4893692f02578d','succeeded','2026-12-25T16:29:50.109Z','2026-12-25T16:29:50.141Z',NULL,'{"schema":1,"sandbox":"20261225-162949-8733a342","backend":"linux","ending":"exited","exit_code":0,"signal":null,"timed_out":false,"out_of_memory":false,"risk":"low","notes":[],"risk_reasons":[],"stdout":"hi\n","stderr":"","truncated":false}');
      INSERT INTO "operations" VALUES('op-1634d288ddc71fc8','acme','tok-7b4012da','stop','20261225-162949-8733a342',NULL,NULL,'succeeded','2026-12-25T16:29:50.153Z','2026-12-25T16:29:50.177Z',NULL,'{"schema":1,"sandbox":"20261225-162949-8733a342","backend":"linux","state":"stopped","folder":"@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342","files":["@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/audit.jsonl","@HERE@/state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/sandbox.json"]}');
      CREATE TABLE sandboxes (  id TEXT PRIMARY KEY,  tenant TEXT NOT NULL,  name TEXT,  backend TEXT NOT NULL,  state TEXT NOT NULL,  memory_mib INTEGER NOT NULL,  cpu_millis INTEGER NOT NULL,  details JSON TEXT NOT NULL,  created_at TEXT NOT NULL,  ended_at TEXT,  reason TEXT) WITHOUT ROWID;
      INSERT INTO "sandboxes" VALUES('20261225-162949-8733a342','acme','served','linux','stopped',0,0,'{"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","network":"off","isolation":"container","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{"team":"blue"},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}','2026-12-25T16:29:49.873Z','2026-12-25T16:29:50.163Z','it was stopped');
      CREATE TABLE tokens (  id TEXT PRIMARY KEY,  hash TEXT NOT NULL UNIQUE,  tenant TEXT NOT NULL,  admin BOOLEAN NOT NULL,  name TEXT,  created_at TEXT NOT NULL,  revoked_at TEXT);
      INSERT INTO "tokens" VALUES('tok-7b4012da','6c445c1d0288009cd11d18bb40da30e4f45de1e0f9e256692b2c150d72c6a365','acme',0,NULL,'2026-12-25T16:29:49.708Z',NULL);
      INSERT INTO "tokens" VALUES('tok-4f094ece','266cae5dbab5437ef7728fcdf17544dff1c28b9c9c5fd68118ca212df2c5bc00','acme',0,NULL,'2026-12-25T16:29:49.755Z','2026-12-25T16:29:49.810Z');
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
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:29:49.907Z","event":"starting","sandbox":"20261225-162949-8733a342","name":"served","backend":"linux","created_at":"2026-12-25T16:29:49.907Z","supervisor_pid":3960,"placement":{"host":"local","region":"north","labels":["disk=fast"]},"isolation_rule":null,"tenant":"acme","policy":{"presets":[],"workspace":null,"workspace_mode":"auto","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{"team":"blue"},"gate":{"timeout_ms":45000,"critical":["make deploy*"]}}}
      {"schema":1,"time":"2026-12-25T16:29:50.072Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:29:50.130Z","event":"exec","request":{"env":{},"debug":false,"argv":["echo","hi"],"timeout_ms":300000,"id":201784186533576,"passes_through":false,"no_input":true},"number":1,"by":"remote tok-7b4012da","cwd":"/workspace","risk":"low","reasons":[],"programs":["echo"],"flags":[]}
      {"schema":1,"time":"2026-12-25T16:29:50.141Z","event":"done","method":"exec","pid":5,"exit_code":0,"number":1,"duration_ms":11,"stdout":"hi\n"}
      {"schema":1,"time":"2026-12-25T16:29:50.163Z","event":"stopped","reason":"it was stopped"}
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/out:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-162949-8733a342",
        "name": "served",
        "backend": "linux",
        "created_at": "2026-12-25T16:29:49.907Z",
        "supervisor_pid": 3960,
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
          "labels": {
            "team": "blue"
          },
          "gate": {
            "timeout_ms": 45000,
            "critical": [
              "make deploy*"
            ]
          }
        }
      }
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/workspace:
    mode: drwx------
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/workspace/files:
    mode: drwx------
    owner: guest
  state/server/tenant-acme-822b33ad/runs/20261225-162949-8733a342/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "/workspace",
        "source": null,
        "inode": 0,
        "since": 1798216189920725660,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "left_out": [],
        "mode": "copy"
      }
