"""Programs that we did not write get true verdicts."""

import gzip
import random
import shutil
import zipfile
from pathlib import Path

import pytest

from apps import PYTHON, folder_of, judge
from harness import FOREIGN

GZIP = FOREIGN / "win32/gzip.exe"
TK_SCRIPT = b"""import tkinter
root = tkinter.Tk()
root.title("Tk \xe6\x97\xa5\xe6\x9c\xac")
tkinter.Label(root, text="Hello from Tk").pack()
root.mainloop()
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "python"
    unneeded = shutil.ignore_patterns("*.pdb", "include", "libs", "conda-meta", "idlelib", "test")
    shutil.copytree(PYTHON, folder, ignore=unneeded)
    scripts = {"window.py": TK_SCRIPT, "broken.py": b"print('caf\xc3\xa9')\n1 / 0\n"}
    yield folder_of(folder, scripts)
    shutil.rmtree(folder)


@pytest.mark.parametrize("path", [r"C:\windows\notepad.exe", r"C:\windows\syswow64\notepad.exe"])
def test_notepad(sbx, path):
    result = judge(sbx, path, "--wait", "500ms", verdict="pass", cause="window")
    assert [window["title"] for window in result["windows"]] == ["Untitled - Notepad"]


@pytest.mark.parametrize("flags", [["pythonw.exe"], ["python.exe", "--no-console"]], ids=" ".join)
def test_python_with_a_tk_window(sbx, python, flags):
    words = [python, "--args", "window.py", "--wait", "500ms", "--exe", *flags]
    result = judge(sbx, *words, verdict="pass", cause="window")
    assert [window["title"] for window in result["windows"]] == ["Tk 日本"]


def test_a_failing_python_script(sbx, python):
    words = [python, "--exe", "python.exe", "--args", "broken.py"]
    process = judge(sbx, *words, verdict="fail", cause="exit_code")["process"]
    assert (process["exit_code"], process["stdout"]) == (1, "café\r\n")
    assert "ZeroDivisionError" in process["stderr"]


@pytest.mark.parametrize("architecture", ["x64", "ia32"])
def test_7za_packs_a_folder(sbx, tmp_path, architecture):
    data = {"data/noise.bin": random.Random(1).randbytes(300_000), "data/día/日本.txt": b"text"}
    app = folder_of(tmp_path / "app", {"7za.exe": FOREIGN / f"7za/{architecture}/7za.exe", **data})
    words = [app, "--args", r"a -mcu C:\packed.zip data", "--collect", r"C:\packed.zip"]
    (archive,) = judge(sbx, *words, verdict="pass", cause="exit_code")["files"]
    assert archive.endswith("/out/files/packed.zip")
    with zipfile.ZipFile(archive) as packed:
        assert {name: packed.read(name) for name in packed.namelist() if name[-1] != "/"} == data


def test_7za_fails_on_a_missing_archive(sbx):
    words = [FOREIGN / "7za/x64/7za.exe", "--args", "t absent.7z"]
    assert judge(sbx, *words, verdict="fail", cause="exit_code")["process"]["exit_code"] == 2


def test_gzip(sbx, tmp_path):
    app = folder_of(tmp_path / "app", {"gzip.exe": GZIP, "notes.txt": b"line\r\n" * 1000})
    words = [app, "--args", "notes.txt", "--collect", r"C:\apps\app\notes.txt.gz"]
    (archive,) = judge(sbx, *words, verdict="pass", cause="exit_code")["files"]
    assert gzip.decompress(Path(archive).read_bytes()) == b"line\r\n" * 1000
