"""What `make package` makes, away from the checkout; and the GitHub Action's script."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import BUILD, CACHE, HELLO, ROOT, SBX
from hosts import in_namespaces


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The packages, and beside them what they hold: usr/ and a folder for each archive."""
    folder = tmp_path_factory.mktemp("packages") / "a folder"
    run(ROOT / "scripts/package.sh", folder)
    run("dpkg-deb", "--extract", one(folder, "*.deb"), folder)
    run("tar", "-xf", one(folder, "*.tar.gz"), cwd=folder)
    run("unzip", "-q", one(folder, "*.zip"), cwd=folder)
    yield folder
    shutil.rmtree(folder)


def one(folder, pattern):
    (found,) = folder.glob(pattern)
    return found


def test_the_checksums_cover_each_package(dist):
    said = run("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    assert sorted(re.findall(r"\.(\w+): OK", said)) == ["deb", "gz", "zip"]


@pytest.mark.parametrize("tree", ["usr", "*linux-x86_64"])
def test_it_passes_the_sample_with_the_source_gone(sbx, dist, tree):
    prefix = one(dist, tree)
    sbx.program = prefix / "bin/sbx"
    cache = sbx.folder / "cache"
    cache.mkdir()
    CACHE.mkdir(exist_ok=True)
    gone = in_namespaces(f"mount --bind '{CACHE}' '{cache}'; mount -t tmpfs gone '{ROOT}'")
    options = {"prefix": gone, "env": {"SBX_CACHE": cache}}
    samples = prefix / "lib/sbx/samples"
    result = sbx.json("run", samples / "hello.exe", "--test", samples / "greet.sbx", **options)
    assert result["verdict"] == "pass"
    assert sbx.json("job", "--workspace", samples, "--", "ls", **options)["stdout"].count("hello")


def test_the_zip_passes_the_sample_with_the_source_gone(sbx_exe, dist):
    tree = one(dist, "*windows-x86_64")
    sbx_exe.program = tree / "sbx.exe"
    sbx_exe.env["SBX_WSB"] = Path(shutil.copy(sbx_exe.env["SBX_WSB"], sbx_exe.folder))
    run(*sbx_exe.host.enter, "mount", "-t", "tmpfs", "gone", ROOT)
    try:
        samples = tree / "samples"
        result = sbx_exe.json("run", samples / "hello.exe", "--test", samples / "greet.sbx")
    finally:
        run(*sbx_exe.host.enter, "umount", "--lazy", ROOT)
    assert (result["verdict"], result["backend"]) == ("pass", "windows-sandbox")


def test_the_deb_brings_what_sbx_needs(dist):
    deb = one(dist, "*.deb")
    wanted = run("dpkg-deb", "--field", deb, "Depends", "Recommends")
    script = (ROOT / "scripts/install-packages.sh").read_text()
    needed = re.search(r'\[run\]="(.*?)"', script, re.S)[1].replace(":i386", "").split()
    assert {"libc6", *needed} <= set(re.split(r"[\s,]+", wanted))
    listed = [line.split() for line in run("dpkg-deb", "--contents", deb).splitlines()]
    assert {owner for _, owner, *_ in listed} == {"root/root"}
    assert {mode for mode, *_ in listed} <= {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    for name in (
        *("man/man1/sbx.1.gz", "bash-completion/completions/sbx", "zsh/vendor-completions/_sbx"),
        *("fish/vendor_completions.d/sbx.fish", "sbx/apparmor/sbx", "doc/sbx/copyright"),
    ):
        assert "sbx" in run("zcat", "-f", dist / "usr/share" / name)


def test_each_has_the_licences_of_what_it_holds(dist):
    found = [path.read_text() for path in dist.glob("*/**/THIRD-PARTY-NOTICES.txt")]
    assert sorted("The GNU C Library, linked" in text for text in found) == [False, True, True]
    for text in found:
        for name in "jansson/LICENSE", "libyaml/License", "zlib/LICENSE", "libspng/LICENSE":
            assert (BUILD / "libraries" / name).read_text() in text
        assert "== libllhttp ==" in text and "here is a blessing" in text and "MinGW-w64" in text


def test_none_names_the_checkout(dist):
    files = [path for path in dist.glob("*/**/*") if path.is_file()]
    assert [path for path in files if bytes(BUILD) in path.read_bytes()] == []


def run_action(sbx, **given):
    """Runs the Action's test step as a runner would. Gives its status, log and outputs."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {
        name: given.get(name, about.get("default")) for name, about in action["inputs"].items()
    }
    step = next(step for step in action["runs"]["steps"] if step.get("id") == "test")
    env = {
        **sbx.env,
        **{k: inputs[re.fullmatch(r"\${{ inputs.(\w+) }}", v)[1]] for k, v in step["env"].items()},
        "PATH": f"{SBX.parent}:/usr/bin:/bin",
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_OUTPUT": sbx.folder / "outputs",
        "GITHUB_STEP_SUMMARY": sbx.folder / "summary",
        "RUNNER_TEMP": sbx.folder,
    }
    done = subprocess.run(["bash", "-ec", step["run"]], env=env, capture_output=True, text=True)
    outputs = dict(line.split("=", 1) for line in env["GITHUB_OUTPUT"].read_text().splitlines())
    return done.returncode, done.stdout, outputs


def test_the_action_hands_over_a_passing_installers_report(sbx):
    setup = HELLO.with_name("clean.msi")
    options = "--fail-on-leftovers\r\n\n --timeout=2m\n"
    status, log, outputs = run_action(sbx, command="install-test", path=setup, options=options)
    assert (status, outputs["verdict"]) == (0, "pass"), log
    folder = Path(outputs["folder"])
    assert json.loads((folder / "report.json").read_text())["verdict"] == "pass"
    title = (folder / "report.md").read_text().splitlines()[0]
    assert (sbx.folder / "summary").read_text().startswith(title)
    assert 'failures="0"' in (folder / "junit.xml").read_text()


def test_the_actions_summary_has_no_link_into_the_artifact(sbx):
    app = shutil.copy(HELLO, sbx.folder / "hello[0](kept).exe")
    _, log, outputs = run_action(sbx, path=app, options="--wait=0")
    assert ".png](" in (Path(outputs["folder"]) / "report.md").read_text(), log
    summary = (sbx.folder / "summary").read_text()
    assert re.search(r"In the artifact: \[.*\.png\]\n", summary) and ".png](" not in summary
    assert r"\[0\](kept)" in summary


def test_the_action_fails_with_the_app_and_keeps_its_words_from_the_runner(sbx):
    args = "/c echo ::error::$(words)& exit 9"
    status, log, outputs = run_action(sbx, path=r"C:\windows\system32\cmd.exe", args=args)
    assert (status, outputs["verdict"]) == (1, "fail")
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*::error::\$\(words\).*\n::\1::\n", log, re.S)
    assert (Path(outputs["folder"]) / "report.html").exists()


@pytest.mark.parametrize("given", [{}, {"command": "list"}, {"options": "--help"}])
def test_the_action_never_passes_without_a_test(sbx, given):
    status, _, outputs = run_action(sbx, path="absent.exe", **given)
    assert status and outputs == {"verdict": "error"}
