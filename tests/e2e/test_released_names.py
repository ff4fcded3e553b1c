"""The commands, flags and tools that other programs are written against."""

DESKTOP = "backend provider network allow block offline " + " ".join(
    f"windows-sandbox-{key}"
    for key in (
        "workdir",
        "temp-root",
        "memory-mb",
        "networking",
        "vgpu",
        "clipboard",
        "protected-client",
        "audio-input",
        "video-input",
        "printer-redirection",
    )
)
POLICY = (
    "workspace workspace-mode force-sync-large preset ro rw deny mirror-env env secret inject "
    "publish cpu-millis memory-mib disk-mib pids agent-id label"
)
SPEC = (
    "tenant backend image command env cpu_millis memory_mib disk_mib pids ttl_seconds network "
    "isolation sensitivity untrusted_repo generated_code needs_secrets labels required_labels "
    "preferred_region anti_affinity_keys exposures"
)
FLAGS = {
    "run": f"{DESKTOP} exe args console wait timeout test collect provision from keep "
    "keep-on-failure open junit",
    "install-test": f"{DESKTOP} args uninstall uninstall-args upgrade-from test timeout "
    "fail-on-leftovers exclude open junit",
    "detonate": f"{DESKTOP} args duration full every open",
    "start": f"{DESKTOP} name memory no-gpu minimized ttl queue",
    "job": f"{DESKTOP} {POLICY} apply keep keep-on-failure shell timeout t",
    "create": f"{DESKTOP} {POLICY} {SPEC.replace('_', '-')} name from parent ttl",
    "fork": f"{POLICY} count sandbox",
    "exec": "cwd env timeout cmd shell t sandbox",
    "ui": "pid window depth name id type index ref value gone timeout sandbox",
    "launch": "args sandbox",
    "shot": "window pid sandbox",
    "type": "keys sandbox",
    "snapshot": "exclude sandbox",
    "stop": "all sandbox",
    "changes": "patch sandbox",
    "apply": "ignored sandbox",
    "eval": "format judge task sandbox",
    "checkpoint": "list remove sandbox",
    "pool": "size",
    "doctor": "backend selftest",
    "batch": "jobs",
    "mcp": "toolsets",
    "mcp install": "no-mcp",
    "serve": "listen",
    "token create": "tenant admin",
    "agent run": "backend",
    **dict.fromkeys(
        "status,inspect,delete,push,pull,proc,windows,errors,click,diff,export-test,log,"
        "tunnel create,tunnel list,tunnel delete".split(","),
        "sandbox",
    ),
    **dict.fromkeys(
        "deps,list,runtime add,runs,gc,view,mcp config,approvals,approve,deny,presets,agent list,"
        "wait,config show,config set-server".split(","),
        "server",
    ),
}
TOOLS = {
    "apps": "run install_test detonate deps start status stop copy_in copy_out exec launch process "
    "windows screenshot click type ui_tree ui_action ui_wait app_errors snapshot diff "
    "operation wait",
    "code": "health create list inspect delete exec copy_in copy_out changes apply checkpoint fork "
    "eval operation wait tunnel_create tunnel_delete agent_list agent_run",
}


def test_every_command_takes_its_flags(sbx):
    for command, flags in FLAGS.items():
        words = [*command.split(), *(f"--{flag}=1" for flag in flags.split())]
        assert "Examples:" in sbx(*words, "--help").stdout
    assert "no option" in sbx("job", "--absent=1", "--help", status=125).stderr


def test_every_tool_is_in_its_toolset(connect):
    for toolset, names in TOOLS.items():
        listed = connect("--toolsets", toolset).result("tools/list")["tools"]
        tools = {tool["name"].removeprefix("sandbox_"): tool for tool in listed}
        assert set(names.split()) <= set(tools)
    assert set(SPEC.split()) <= set(tools["create"]["inputSchema"]["properties"])


def test_memory_has_its_windows_sandbox_name_in_both_toolsets(connect):
    client = connect()
    for tool in ("start", "create"):
        assert "expected a whole number" in client.refusal(tool, "invalid_request", memoryMB=-1)
