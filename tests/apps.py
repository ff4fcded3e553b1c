"""The Windows programs that the end-to-end tests run, and ways to arrange them."""

import shutil
import struct
import subprocess

import pytest

from harness import FOREIGN, HELLO, PROGRAMS

FAULTS = PROGRAMS / "faults.exe"
IMITATION = HELLO.with_name("imitation.exe")
PYTHON = FOREIGN / "python"
REDISTRIBUTABLE = "Microsoft Visual C++ 2015-2022 Redistributable"
STATUS_OF = {"pass": 0, "fail": 1, "inconclusive": 3}

WINE = "/usr/lib/wine/wine64"
WINE_VERSION = subprocess.run([WINE, "--version"], capture_output=True, text=True).stdout
CMD_OBEYS_CONDITIONS = not WINE_VERSION.startswith("wine-8.")  # && and ||

both_widths = pytest.mark.parametrize("bits", [64, 32])
both_ways = pytest.mark.parametrize("flags", [[], ["--no-debugger"]], ids=["debugged", "free"])


def program(name, bits=64, extension="exe"):
    return PROGRAMS / f"{name}{'32' if bits == 32 else ''}.{extension}"


def judge(sbx, *words, verdict, cause, **options):
    """`sbx run`, which must come to this verdict for this cause."""
    result = sbx.json("run", *words, status=STATUS_OF[verdict], **options)
    assert (result["verdict"], result["cause"]) == (verdict, cause), result["reason"]
    return result


def folder_of(path, files):
    """Makes a folder from {name: its bytes, or a file to copy}."""
    path.mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, bytes):
            (path / name).write_bytes(source)
        else:
            shutil.copy(source, path / name)
    return path


def installer_of(file, destination):
    """The bytes of an installer that puts `file` at a guest's path."""
    payload = file.read_bytes()
    trailer = struct.pack("<520sI", destination.encode("utf-16-le"), len(payload))
    return program("unpack").read_bytes() + payload + trailer


def dotnet_framework_image():
    """A 32-bit program whose code starts with the headers of a .NET Framework 4 assembly."""
    image = bytearray(program("faults", 32).read_bytes())
    (header,) = struct.unpack_from("<I", image, 0x3C)
    (optional_size,) = struct.unpack_from("<H", image, header + 20)
    address, _, offset = struct.unpack_from("<III", image, header + 24 + optional_size + 12)
    metadata = struct.pack("<4sHHII12sHH", b"BSJB", 1, 1, 0, 12, b"v4.0.30319", 0, 0)
    runtime = struct.pack("<IHHIII52x", 72, 2, 5, address + 72, len(metadata), 1)
    image[offset : offset + len(runtime + metadata)] = runtime + metadata
    struct.pack_into("<II", image, header + 24 + 96 + 14 * 8, address, 72)
    return bytes(image)
