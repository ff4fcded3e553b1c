"""A folder as text that git can hold, and that can be laid out again anywhere."""

import base64
import os
import re
import sqlite3
import stat
import struct
import textwrap
import zlib
from contextlib import closing

from hosts import IS_ROOT

HERE = "@HERE@"
NOBODY = 65534


def stamp(path):
    """How a workspace's ledger knows a file. No copy can keep its inode and its time of change."""
    s = path.lstat()
    return struct.pack("<5Q", s.st_mode, s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns).hex()


def pack_file(path, folder, paths):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            lines = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
        return "sql", "\n".join(lines)
    data = path.read_bytes()
    if path.suffix in (".png", ".html"):
        data = data.replace(bytes(folder), HERE.encode())
        return "deflated", base64.encodebytes(zlib.compress(data, 9)).decode()
    if b"\0" not in data:
        inode = f'"inode": {(folder / "project").stat().st_ino}'
        return "text", data.decode().replace(inode, '"inode": @INODE@')
    assert bytes(folder) not in data
    digits = data.hex()
    for other in paths:
        digits = digits.replace(stamp(other), f" <{other.relative_to(folder)}> ")
    return "hex", textwrap.fill(digits, 96, break_on_hyphens=False)


def pack(folder):
    """{path: entry}, without the folders that overlays work in."""
    paths = sorted(path for path in folder.rglob("*") if ".work/" not in str(path))
    entries = {}
    for path in paths:
        status = path.lstat()
        entry = entries[str(path.relative_to(folder))] = {"mode": stat.filemode(status.st_mode)}
        if status.st_uid == NOBODY:
            entry["owner"] = "guest"
        if path.is_dir() and "user.overlay.opaque" in os.listxattr(path):
            entry["opaque"] = True
        if path.is_symlink():
            entry["target"] = os.readlink(path)
        elif path.is_file():
            kind, text = pack_file(path, folder, paths)
            entry[kind] = text.replace(str(folder), HERE).replace(os.uname().release, "6.1.0")
    return entries


def create(path, entry, folder):
    text = entry.get("text", entry.get("sql", "")).replace(HERE, str(folder))
    kind = entry["mode"][0]
    if kind == "d":
        path.mkdir(exist_ok=True)
    elif kind == "c":
        os.mknod(path, stat.S_IFCHR)  # an overlay's mark for what was removed
    elif kind == "l":
        path.symlink_to(entry["target"])
    elif "deflated" in entry:
        path.write_bytes(zlib.decompress(base64.b64decode(entry["deflated"])))
    elif "sql" in entry:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(text)
    else:
        path.write_text(text.replace("@INODE@", str((folder / "project").stat().st_ino)))
    if entry.get("opaque"):
        os.setxattr(path, "user.overlay.opaque", b"y")
    if kind != "l":
        path.chmod(int("".join("01"[c != "-"] for c in entry["mode"][1:]), 2))
    if IS_ROOT and "owner" in entry:
        os.lchown(path, NOBODY, NOBODY)


def unpack(entries, folder):
    (folder / "project").mkdir()
    for name, entry in entries.items():
        create(folder / name, entry, folder)
    for name, entry in entries.items():
        if "hex" in entry:
            digits = "".join(entry["hex"].split())
            digits = re.sub("<(.*?)>", lambda found: stamp(folder / found[1]), digits)
            (folder / name).write_bytes(bytes.fromhex(digits))
