"""Jobs on a Windows desktop, whose workspace is carried in and whose changes are carried back."""

import json

import pytest

from apps import PROGRAMS
from projects import write
from workspaces import Project, listed, tree

FILES = """
mkdir -p src/deep gone build .vscode
echo one > src/one.txt; echo deep > src/deep/file; echo old > gone/old; echo readme > README
echo '#!/bin/sh' > run.sh; chmod 755 run.sh; echo stale > build/out; echo same > same.txt
echo TOKEN=1 > .env; echo key > server.pem; echo '{}' > .vscode/tasks.json
printf 'build/\\n' > .gitignore; ln -s /etc/passwd build/link
echo key > behind-a-link; ln -s ../behind-a-link src/link.pem
"""
TEST = r"""@echo off
dir /s /b /a-d
type config\local.ini "%USERPROFILE%\.toolrc"
echo %LEVEL% %TOKEN% 1>&2
echo two>> src\one.txt
echo more>> run.sh
rmdir /s /q gone
ren README readme.tmp & ren readme.tmp ReadMe
copy same.txt same.tmp >nul & move /y same.tmp same.txt >nul
mkdir .git new\empty
echo fresh> build\out
echo hook> .git\config
echo task> .vscode\tasks.json
echo x> config\local.ini
exit /b 3
"""


def cmd(project, line):
    return project.json("exec", "--cmd", line)


def refusal(project, *flags, code="invalid_request"):
    text = project.error("job", "--backend", "wine", *flags, "--", "cmd", status=125, code=code)
    assert not list(project.sbx.home.glob("runs/*")), "nothing may have booted"
    return text


def test_a_job_on_wine_gets_the_project_and_gives_back_its_changes(sbx):
    project = Project(sbx, FILES)
    project.host("git init -q lib; cd lib; echo '*.o' > .gitignore; touch a.c a.o")
    project.host("git init -q; git add src; echo kept > build/kept; git add -f build/kept")
    (project / "test.cmd").write_text(TEST, newline="\r\n")
    (sbx.folder / "ini").write_text("injected\n")
    before = tree(project.path)
    flags = ["--backend", "wine", "--preset", "node-dev", "--deny", "*.pem", "--env", "LEVEL=7"]
    flags += ["--secret", "TOKEN", "--inject", "../ini:config/local.ini"]
    flags += ["--inject", "../ini:~/.toolrc"]
    result = project.json(
        "job", *flags, "--", "cmd", "/c", "test.cmd", status=3, env={"TOKEN": "hunter2-hunter2"}
    )

    lines = result["stdout"].splitlines()
    inside = {line[13:].replace("\\", "/") for line in lines if line.startswith("C:\\workspace\\")}
    assert inside == set(
        ".gitignore .vscode/tasks.json README build/kept config/local.ini gone/old lib/.gitignore "
        "lib/a.c run.sh same.txt src/deep/file src/one.txt test.cmd".split()
    )
    assert lines.count("injected") == 2 and "7 ***" in result["stderr"]
    stored = b"".join(path.read_bytes() for path in sbx.home.rglob("*") if path.is_file())
    assert "hunter2" not in json.dumps(result) and b"hunter2" not in stored
    assert result["workspace"] == {"path": str(project.path), "mode": "copy"}
    assert listed(result["changes"]) == {
        ".vscode/tasks.json": "modified",
        "README": "removed",
        "ReadMe": "added",
        "build/out": "modified",
        "gone/old": "removed",
        "new/empty": "added",
        "run.sh": "modified",
        "src/one.txt": "modified",
    }
    assert tree(project.path) == before
    (kept,) = sbx.home.glob("runs/*/workspace/files")
    assert not (kept / "src/deep").exists(), "only what changed comes back"
    project.host("git apply --check", stdin=project("changes", "--patch", binary=True).stdout)

    project.host("echo mine >> src/one.txt; echo later > same.txt")
    assert "src/one.txt" in project.conflict()
    applied = project.json("apply", "README", "ReadMe", "gone", "new", "run.sh", "build")
    assert [change["path"] for change in applied["held_back"]] == ["build/out"]
    assert tree(project.path)["run.sh"] == (0o755, b"#!/bin/sh\nmore\r\n")
    assert not (project / "gone").exists() and (project / "ReadMe").exists()
    project("apply", "--ignored", "build")
    assert (project / "build/out").read_bytes() == b"fresh\r\n"
    assert set(project.changes()) == {".vscode/tasks.json", "src/one.txt"}


def test_a_kept_sandbox_goes_on_giving_back_its_changes(sbx):
    project = Project(sbx, "echo a > a; mkdir d; echo b > d/b; echo c > c; touch -d 2001-02-03 c")
    line = "echo out& echo err>&2& echo 1>> a& exit 1"
    flags = "--backend", "wine", "--keep-on-failure", "--apply", "--cmd", "--no-debugger"
    done = project("job", *flags, line, status=1)
    assert done.stdout == "out\r\n" and done.stderr.startswith("err\r\n")
    assert project.changes() == {"a": "modified"}
    assert project.json("status")["workspace"]["path"] == str(project.path)
    assert "2001" in cmd(project, "dir c")["stdout"], "files keep their times"

    project("apply")
    project.host("echo host > a")
    cmd(project, "echo new> new& rmdir /s /q d& echo file> d& del c& mkdir c& echo in> c\\in")
    assert project.changes() == {
        "new": "added",
        "d": "modified",
        "d/b": "removed",
        "c": "modified",
        "c/in": "added",
    }
    project("apply")
    assert (project / "d").is_file() and (project / "c/in").is_file()

    cmd(project, "del new")
    project("stop")
    assert project.changes() == {"new": "removed"}
    assert (project / "a").read_text() == "host\n"


def test_changes_that_never_came_back_are_not_taken_for_none(sbx):
    project = Project(sbx, "echo a > a")
    project("create", "--backend", "wine", "--workspace", ".")
    (incoming,) = sbx.home.glob("runs/*/workspace/incoming")
    project("stop")
    assert not incoming.exists() and "notes" not in project.json("changes")
    incoming.mkdir()  # as a guest that died would have left it
    assert "may be missing" in project("changes").stdout
    assert "did not all come back" in project.conflict()


@pytest.mark.parametrize(
    "script, named",
    [
        ("mkdir d; ln -s ../a d/one; ln -s /etc two", "d/one, two"),
        ("touch aux.c", "aux.c"),
        ("touch 'a:b'", "a:b"),
        ("touch A", "letter case"),
        ("truncate -s 513M large", "--force-sync-large"),
    ],
)
def test_what_cannot_be_carried_is_refused_before_the_boot(sbx, script, named):
    assert named in refusal(Project(sbx, f"touch a; {script}"))


def test_policy_that_a_desktop_cannot_follow_is_refused(sbx):
    project = Project(sbx)
    for flags, named in {
        "--ro /usr": "--ro",
        "--rw /tmp": "--rw",
        "--disk-mib 9": "--disk-mib",
        "--cpu-millis 99": "--cpu-millis",
        "--mirror-env minimal": "--mirror-env",
        "--preset git-only": "its own programs",
        "--preset read-only": "read-only",
        "--workspace-mode direct": "direct",
    }.items():
        assert named in refusal(project, *flags.split(), code="unsupported")
    assert "no place like" in refusal(project, "--inject", "/etc/passwd")


def test_default_presets_that_a_desktop_cannot_follow(sbx):
    rules = "{memory_mib: 999, pids: 99, ro: [/usr], use: [read-only], secret: [HOME]}"
    write(sbx.config.parent, {"config.yaml": f"presets: {{ci: {rules}}}\ndefault_presets: [ci]\n"})
    assert "default_presets" in refusal(Project(sbx), code="unsupported")
    made = sbx.json("create", "--backend", "wine", env={"SBX_NETWORK": "on"})
    assert made["network"] == "off" and "default_presets" in " ".join(made["unenforced"])


def test_a_job_through_the_windows_sandbox_double(sbx_exe, tmp_path):
    project = tmp_path / "project"
    (project / "src").mkdir(parents=True)
    (project / "src/Main.c").write_text("main\n")
    (project / "old").write_text("old\n")
    (project / "host.log").touch()
    (project / ".gitignore").write_text("*.log\n")
    (project / "test.cmd").write_text(
        "@echo off\nif exist host.log exit 9\necho x> new.log\n"
        "type src\\main.c\necho warning>&2\necho more>> src\\main.c\ndel old\n"
        "mkdir .vscode\necho task> .vscode\\tasks.json\n",
        newline="\r\n",
    )
    job = ["job", "--backend", "wsb", "--apply", "--", "cmd", "/c", "test.cmd"]
    refused = {"cwd": project, "status": 125}
    assert "git is not installed" in sbx_exe.error(*job, **refused, code="unsupported")
    sbx_exe.env["WINEPATH"] = PROGRAMS / "git"
    assert "index file corrupt" in sbx_exe(*job, **refused).stderr
    sbx_exe.env["GIT_DOUBLE_FILES"] = ".gitignore old SRC/main.c src/link test.cmd"
    (project / "src/link").symlink_to(tmp_path)
    assert "src/link" in sbx_exe.error(*job, **refused, code="invalid_request")
    assert not sbx_exe.host.log("configuration")
    (project / "src/link").unlink()

    result = sbx_exe.json("job", "--windows-sandbox-clipboard", "enable", *job[1:], cwd=project)
    assert (
        sbx_exe.host.log("configuration")[-1]["configuration"]["ClipboardRedirection"] == "Enable"
    )
    assert (result["stdout"].strip(), result["stderr"].strip()) == ("main", "warning")
    assert listed(result["applied"]) == {"old": "removed", "src/Main.c": "modified"}
    assert set(listed(result["held_back"])) == {".vscode/tasks.json", "new.log"}
    assert (project / "src/Main.c").read_bytes() == b"main\nmore\r\n"
    assert not (project / "old").exists() and not (project / ".vscode").exists()
    assert "+task" in sbx_exe("changes", "--patch", cwd=project).stdout
    sbx_exe("apply", ".vscode\\tasks.json", cwd=project)
    assert (project / ".vscode/tasks.json").exists()
