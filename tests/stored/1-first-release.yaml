facts:
  app: 20261225-165134-800df948
  overlay: 20261225-165139-875f0417
  copy: 20261225-165140-160b5646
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
  state/live:
    mode: drwx------
  state/registry.lock:
    mode: -rw-r--r--
    text: ''
  state/runs:
    mode: drwx------
  state/runs/20261225-165134-800df948:
    mode: drwx------
  state/runs/20261225-165134-800df948/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:51:34.808Z","event":"starting","sandbox":"20261225-165134-800df948","name":null,"backend":"wine","created_at":"2026-12-25T16:51:34.808Z","supervisor_pid":27403}
      {"schema":1,"time":"2026-12-25T16:51:37.834Z","event":"started","system":"Wine 8.0","network":"off","traffic":{},"unenforced":[],"notes":["windows_sandbox.memory_mb has no effect on Wine.","windows_sandbox.clipboard has no effect on Wine."]}
      {"schema":1,"time":"2026-12-25T16:51:37.843Z","event":"step","title":"boot a clean machine","at_ms":0,"duration_ms":3049}
      {"schema":1,"time":"2026-12-25T16:51:37.844Z","event":"launch","request":{"program":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3","debug":true}}
      {"schema":1,"time":"2026-12-25T16:51:38.043Z","event":"done","method":"launch","pid":192}
      {"schema":1,"time":"2026-12-25T16:51:38.044Z","event":"app","path":"C:\\windows\\system32\\cmd.exe","args":"/c echo hi& exit 3"}
      {"schema":1,"time":"2026-12-25T16:51:38.044Z","event":"step","title":"launch cmd.exe","at_ms":3053,"duration_ms":200}
      {"schema":1,"time":"2026-12-25T16:51:39.529Z","event":"guest_process_exited","details":{"pid":192,"image":"C:\\windows\\system32\\cmd.exe","running":false,"exit_code":3}}
      {"schema":1,"time":"2026-12-25T16:51:39.536Z","event":"step","title":"wait for it to exit","at_ms":3253,"duration_ms":1492}
      {"schema":1,"time":"2026-12-25T16:51:39.761Z","event":"step","title":"look at the result","at_ms":4745,"screenshot":"@HERE@/state/runs/20261225-165134-800df948/out/shot-001.png","duration_ms":225}
      {"schema":1,"time":"2026-12-25T16:51:39.763Z","event":"verdict","verdict":"fail","reason":"cmd.exe exited with code 3"}
      {"schema":1,"time":"2026-12-25T16:51:39.838Z","event":"stopped","reason":"the run ended"}
  state/runs/20261225-165134-800df948/out:
    mode: drwx------
  state/runs/20261225-165134-800df948/out/report.html:
    mode: -rw-r--r--
    deflated: |
      eNrtnFtz2zYWgN81s/8Bq85u48aUSOpi62JNKUVp7dZJZDvJJtOZDkSAJCKSYEno5p389z0gKYmS
      4+w+7OOxxzIJ4Fy/A5B6OcO/M+mqbcJJoKJwVBvqfySksX9V53EdBiKuKHEDmmZcXdWXyjMu98Mx
      jfhVfSX4OpGpqhNXxorHsGwtmAquGF8Jlxv5zV4mUCox+F9LsbqqT4r1xj13l6lQW+OdDIW7rShi
      3KPLUBlZ6pIfYxnzHwdERH5+z6ii/QHJ1DbkxYJlnFGPGyIOBazUJpVQIR+5EWvwDe8Tj4pw2CwG
      a8NcclTrp1Iq8u8aAbOhTI3MDXgEi0PhBwqspIsBzBmgdtEnP1iubdmXA7jPpKdgoNPrtrpcD2ir
      MMAuGedtPZDQhKcw4nmevl3zMNR3Xe/So4XOhGaZVkovvNaFXqM9hAHXs207VypiSIYbLjOx0sp7
      tHthmoPa19rPEWeCkhdJyj2eZsax89rtszyoMrx9ALzLmdeqBNCzepfUqgTQYu12m1UDMJllWReV
      GKyONbdbOobdzz6WljfvdcxKLN5lx2r3vhELs3s92x6QrxBNQ0vnXiqpnVjR9EWh8kwvaGhdT6b1
      YDFd1fxkWXWyWC7nGU9XnD1ZqlOSL6nNJdvCtAeV2CdWJ9k0rUaHZNtM8chYinOS0TgzQI0Atnnu
      D+YWoGJO3YWfymXMDsFAMs/2OYvoptgafdK9THk0gJHUF3GfmIQulRyQhDImYh/MNzr5ArniqRfK
      tbFOadInNN6uA55y7W/AKeMpODyXKVwYIddsu8mGZLCnWOmCDvWbvmmsZ1WLYA/M2oVdUG+VuTAy
      8cgPHu1dLhdlCY1h5VE+SqOKb5ShUsiaJ9OoT5YJpMOlGd9pMVK94fqk0S5t2qc2rSObtvbRJI29
      j0UKEpDaLWm0izW5e42U00zG31YK05r9OWHwp4LTGA510dAQ9JEHS5jIkpBu4VwJ+WaQf5Zo9OeA
      +PryOFWQjcoYhTMmNgSUFOycTNFUaRtMV7pWBgv1b1Ede2N+KmBz6k8DBGFMcb35l1EMSnRVlacn
      sby09KHRynk+RcZYJVv5iCf8ZcoPDjTa4ILdfipaU3Qe8kPFgQshTTLI6e5qQMr6tkzzH1pEBZBb
      bTGvhTx4OGahUgcEkqqES8PdKKSpUo4Fx7woS6SDndkinyd1rg+ys8LiDveaF9XVMU9k4XYdAAID
      atcF72NZwNMVEcBjDRQ8N69ExLUpCKrviTRThhuIkD0nUWajXcL/doEdKQ1pVWeZzG4uXeZmt2nM
      Y9nivEzglFKpjP3Tcj4cnHuJo21jlzn+WnMl4+ckKSqiOAtb+VnY7pClMCIZyzzKc1J/xb/QD0ty
      Dzuc3MJ4/Zzsp7WqQsl/P3saF8dny564ru2gxNgyj07EfnlkHuUdDBo7VrXmT8QhLrxeLAiPQ1DN
      M0JJIlwF5X4OyYVSiSXJ3FQkqkF+atbgPaO6x+ehdBeD6rFdlLVcquK5+UwRwqtNpjP/KGUEzwbt
      DGjue9Jd6gdeIjOhhIQ4PbHhsLFFDG9aOdBHWM7yTXhIRhFmNROFFzsr5QtT9clMoNw3RhZQpvNk
      5r8gtAIl8GQ3zTnkXgo4MlKDr+DcyHTFxjmyYbN8RxqWh6sLFZld1XX96NerwBoN9ZE/Kl6s8ktS
      vm0NmzBbGyY7meL0re9exgjfACpWJF5XGWkNm0lVQG+J+ugNHBVwHARUEQHEwkySQK4JhS2sXpzB
      M5ABRm0edIEYz0d5zAplzcJvuGJitVO8O8F1BEy/9DI1clJ/Gengh024GzI2GmqnRk2XcDcAm+Kf
      P7TgtU97rT3NJ2EtK8Tv4LEn473sR72jLhsmeaECDiHCna57cOvsIHNLYWfHfC/khpzGh+k3XK1l
      uthPS887TN7rZwVn+0nbtLuGZRt258Hq9jtWv9VuXPSszweJBykPuuBFpqILcggVcqTLsu2OYXU7
      VqttXJom83rty4prUh3chuigsLI/s0JNI+KRTLd/RnMS0ExvKe553FWQHqLT0vgf1cBWTeaSpuz7
      apo5wOKhNRrqLQuPpXzbXNXNOtQLfImAY1wZpmk1ktivE/imAN8r9HcHEVGfN2FwMIfXkG77XHwY
      v71bm7/94ksHft7cvw+m733HGc/07a0/ca7h/6vHl6HI4MJ3puF09uGu7fDW59nMdK7vnOn64eOr
      d+rBf916mIWf12Madntv7Mz7dT2djB1/dj2dgGhx/fJ1x1/FL4Px5homYFjP5otA+b3r++9M58Y8
      rM9lr3+Z+s747ePbx0+z9rEMXE8+Os5D1Ya+nk1vHGfCIrZcBKd2YDLzncXsWMbxr+8nzvTx7UXv
      oLuchHXjuXMay/UNaLqd3EQfrO7kVGYK5m3nSfz3YKZ9+3D7+xdzeipzfe28vnWe5Gwxdu7WnyL6
      r1/961OZ2dr57ZNzKjMGh7/4m8zM3p3kClYEvvN+65zKTGbTcXzz5XPyyT3N73T8u+PcLJ5lco9M
      kAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEm
      yASZIBNk8n9lIn3vi74dq9n9+7vxh1fICPcNMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbI
      BJkgE2SCTJAJMkEmyASZIBNkgkyQCTJBJt9h8nq7lH8118n6svc576M3vrl735mmixvf96+u6iPd
      vc+liW6Cedz68SHguh8n5zGhiuhOijxmDTLJm3jSeLvr3kmU3PX0JEI1hs2DwlF+o3sD6laBYqV7
      Vtqjh7Lp6bAJN7Vh0ci2NL1riJp3D09HQ8VGpu6WCP/19Vw306Yk79VIol0Hx3KyuGiq9CDbqsiG
      dBm7waE/5nekGnZFbk2FIp5MIbg81I1Q3xNuNy6qRqVc7NKX8mwZVmSxXSJuZTxekQkyQSbIBJkg
      E2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEmyASZIBNkgu0S
      kRHuG2SCTJAJMkEmyASZIBNkgkyQCTJBJsgEmSATZIJMkAkyQSbIBJkgE2SCTJAJMkEmyASZIBNk
      gu0Sn2uXWOn418xbFxZNDe8VjRlNGZFLlSxV2dswSfkoEH+DpUlaLnyXSpdnGc+q7Q937QODfQvG
      QKaqPrpmYCT41oTuBvjM3N0yjkXsPzM73QhFXMlK6WrvwpOVVs/eNyuc9P9Yi5jJdfZHts0Uj1r2
      HyedFE+kY/nMROubKWwGKgpHtf8A4t3Uxw==
  state/runs/20261225-165134-800df948/out/report.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "flow": "run",
        "verdict": "fail",
        "reason": "cmd.exe exited with code 3",
        "app": "cmd.exe",
        "args": "/c echo hi& exit 3",
        "started_at": "2026-12-25T16:51:34.791Z",
        "clean_machine": true,
        "files": [],
        "screenshots": [
          "@HERE@/state/runs/20261225-165134-800df948/out/shot-001.png"
        ],
        "steps": [
          {
            "title": "boot a clean machine",
            "at_ms": 0,
            "duration_ms": 3049
          },
          {
            "title": "launch cmd.exe",
            "at_ms": 3053,
            "duration_ms": 200
          },
          {
            "title": "wait for it to exit",
            "at_ms": 3253,
            "duration_ms": 1492
          },
          {
            "title": "look at the result",
            "at_ms": 4745,
            "screenshot": "@HERE@/state/runs/20261225-165134-800df948/out/shot-001.png",
            "duration_ms": 225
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
        "sandbox": "20261225-165134-800df948",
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
        "duration_ms": 5067,
        "report_json": "@HERE@/state/runs/20261225-165134-800df948/out/report.json",
        "report": "@HERE@/state/runs/20261225-165134-800df948/out/report.md",
        "report_html": "@HERE@/state/runs/20261225-165134-800df948/out/report.html"
      }
  state/runs/20261225-165134-800df948/out/report.md:
    mode: -rw-r--r--
    text: |
      # cmd.exe: fail

      cmd.exe exited with code 3

      - **Next:** that is also how abort() and a failed assert() end
      - **Arguments:** /c echo hi\& exit 3
      - **Ran on:** Wine 8.0 (the wine backend), a clean machine, network off
      - **Sandbox:** 20261225-165134-800df948, started 2026-12-25T16:51:34.791Z, took 5 s
      - **Note:** windows\_sandbox.memory\_mb has no effect on Wine.
      - **Note:** windows\_sandbox.clipboard has no effect on Wine.

      ![shot-001.png](shot-001.png)

      ## Timeline

      | At | Step | Outcome | Screenshot |
      |---|---|---|---|
      | 0 s | boot a clean machine | done |  |
      | 3 s | launch cmd.exe | done |  |
      | 3.2 s | wait for it to exit | done |  |
      | 4.7 s | look at the result | done | [shot-001.png](shot-001.png) |

      ## Processes

      | Id | Image | Running | Exit code |
      |---|---|---|---|
      | 192 | C:\\windows\\system32\\cmd.exe | no | 3 |

      ## Standard output

      ```text
      hi
      ```
  state/runs/20261225-165134-800df948/out/shot-001.png:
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
  state/runs/20261225-165134-800df948/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-165134-800df948",
        "name": null,
        "backend": "wine",
        "created_at": "2026-12-25T16:51:34.808Z",
        "supervisor_pid": 27403
      }
  state/runs/20261225-165139-875f0417:
    mode: drwx------
  state/runs/20261225-165139-875f0417/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:51:39.891Z","event":"starting","sandbox":"20261225-165139-875f0417","name":null,"backend":"linux","created_at":"2026-12-25T16:51:39.890Z","supervisor_pid":27783,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"overlay","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{}}}
      {"schema":1,"time":"2026-12-25T16:51:40.047Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:51:40.052Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":45763898171068,"passes_through":false,"no_input":false,"hears_news":true}}
      {"schema":1,"time":"2026-12-25T16:51:40.127Z","event":"done","method":"exec","pid":5,"exit_code":0}
      {"schema":1,"time":"2026-12-25T16:51:40.140Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-165139-875f0417/out:
    mode: drwx------
  state/runs/20261225-165139-875f0417/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-165139-875f0417",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T16:51:39.890Z",
        "supervisor_pid": 27783,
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
          "labels": {}
        }
      }
  state/runs/20261225-165139-875f0417/workspace:
    mode: drwx------
  state/runs/20261225-165139-875f0417/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-165139-875f0417/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-165139-875f0417/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-165139-875f0417/workspace/files/removed:
    mode: c---------
  state/runs/20261225-165139-875f0417/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
    opaque: true
  state/runs/20261225-165139-875f0417/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-165139-875f0417/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400000000000000000000 <project/edited>
      <state/runs/20261225-165139-875f0417/workspace/files/edited> 040000006c696e6b0000000000000000000
      000000000000000000000000000000000000000000000000000000000000000000000000000000000
      <state/runs/20261225-165139-875f0417/workspace/files/link>
      0700000072656d6f76656400000000000000000000 <project/removed> 00000000000000000000000000000000000
      0000000000000000000000000000000000000000000000c0000007265706c616365642f6f6c640000000000000000000
      0 <project/replaced/old> 00000000000000000000000000000000000000000000000000000000000000000000000
      000000000080000007265706c6163656400040000000000000000 <project/replaced>
      <state/runs/20261225-165139-875f0417/workspace/files/replaced>
  state/runs/20261225-165139-875f0417/workspace/files.work:
    mode: drwx------
  state/runs/20261225-165139-875f0417/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798217499899007696,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "mode": "overlay",
        "left_out": []
      }
  state/runs/20261225-165140-160b5646:
    mode: drwx------
  state/runs/20261225-165140-160b5646/audit.jsonl:
    mode: -rw-r--r--
    text: |
      {"schema":1,"time":"2026-12-25T16:51:40.171Z","event":"starting","sandbox":"20261225-165140-160b5646","name":null,"backend":"linux","created_at":"2026-12-25T16:51:40.170Z","supervisor_pid":27820,"policy":{"presets":[],"workspace":"@HERE@/project","workspace_mode":"copy","force_sync_large":false,"mirror_env":"minimal","tools":[],"tools_alone":false,"ro":[],"rw":[],"deny":[],"deny_names":["*.pem"],"inject":[],"env":[],"secrets":[],"network":null,"timeout_ms":-1,"cpu_millis":0,"memory_mib":0,"disk_mib":0,"pids":0,"agent_id":null,"labels":{}}}
      {"schema":1,"time":"2026-12-25T16:51:40.261Z","event":"started","system":"Linux 6.1.0","network":"off","traffic":{},"unenforced":[],"notes":[]}
      {"schema":1,"time":"2026-12-25T16:51:40.262Z","event":"exec","request":{"env":{},"debug":false,"argv":["sh","-c","echo new >>edited; rm removed; rm -r replaced; mkdir replaced; echo new >replaced/new; chmod +x replaced/new; ln -s kept link"],"timeout_ms":-1,"id":196768451563724,"passes_through":false,"no_input":false,"hears_news":true}}
      {"schema":1,"time":"2026-12-25T16:51:40.318Z","event":"done","method":"exec","pid":5,"exit_code":0}
      {"schema":1,"time":"2026-12-25T16:51:40.328Z","event":"stopped","reason":"its command ended"}
  state/runs/20261225-165140-160b5646/out:
    mode: drwx------
  state/runs/20261225-165140-160b5646/sandbox.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "sandbox": "20261225-165140-160b5646",
        "name": null,
        "backend": "linux",
        "created_at": "2026-12-25T16:51:40.170Z",
        "supervisor_pid": 27820,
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
          "labels": {}
        }
      }
  state/runs/20261225-165140-160b5646/workspace:
    mode: drwx------
  state/runs/20261225-165140-160b5646/workspace/files:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-165140-160b5646/workspace/files/edited:
    mode: -rw-r--r--
    owner: guest
    text: |
      old
      new
  state/runs/20261225-165140-160b5646/workspace/files/link:
    mode: lrwxrwxrwx
    owner: guest
    target: kept
  state/runs/20261225-165140-160b5646/workspace/files/replaced:
    mode: drwxr-xr-x
    owner: guest
  state/runs/20261225-165140-160b5646/workspace/files/replaced/new:
    mode: -rwxr-xr-x
    owner: guest
    text: |
      new
  state/runs/20261225-165140-160b5646/workspace/files.ledger:
    mode: -rw-r--r--
    hex: |-
      0600000065646974656400010000000000000000 <project/edited> a4810000000000000400000000000000cb01a9
      000000000009064dbd488df418813d79ff498df418040000006b65707400010000000000000000 <project/kept> a4
      810000000000000400000000000000cc01a900000000008b3786bd488df41828387bff498df4180700000072656d6f76
      656400010000000000000000 <project/removed> a4810000000000000400000000000000cd01a90000000000bce87
      bbd488df418355b7cff498df418080000007265706c6163656400010000000000000000 <project/replaced> ed410
      000000000000010000000000000ce01a90000000000bce87bbd488df4185ba57dff498df4180c0000007265706c61636
      5642f6f6c6400010000000000000000 <project/replaced/old> a4810000000000000400000000000000cf01a9000
      0000000ec3d80bd488df418c7d47eff498df418040000006b65707400090000000000000000 <project/kept>
      a4810000000000000400000000000000cc01a900000000008b3786bd488df41828387bff498df418
  state/runs/20261225-165140-160b5646/workspace/workspace.json:
    mode: -rw-r--r--
    text: |
      {
        "schema": 1,
        "path": "@HERE@/project",
        "source": "@HERE@/project",
        "inode": @INODE@,
        "since": 1798217500185607900,
        "repository": null,
        "deny_names": [
          "*.pem"
        ],
        "mode": "copy",
        "left_out": []
      }
