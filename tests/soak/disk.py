"""A small disk: a tmpfs, which only this process's mount namespace has."""

import ctypes
import os

MS_REMOUNT = 0x20
MNT_DETACH = 2
PAGE = 4096
libc = ctypes.CDLL(None, use_errno=True)


def mount(path, flags, options=""):
    if libc.mount(b"tmpfs", os.fsencode(path), b"tmpfs", flags, options.encode()) != 0:
        raise OSError(ctypes.get_errno(), f"cannot mount {path} with {options}")


class Disk:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        mount(path, 0, "mode=755")
        (path / "ballast").write_text("A size of 0 would mean no limit.")
        self.leave()

    def leave(self, pages=250_000, files=100_000):
        """Resizes it so that just this much is free."""
        now = os.statvfs(self.path)
        size = (now.f_blocks - now.f_bfree + pages) * PAGE
        inodes = now.f_files - now.f_ffree + files
        mount(self.path, MS_REMOUNT, f"size={size},nr_inodes={inodes}")

    def remove(self):
        libc.umount2(os.fsencode(self.path), MNT_DETACH)
