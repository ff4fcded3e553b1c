"""The Wine image, built as a user would build it."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster.bringup import nodes
from harness import CACHE, ROOT, SBX

NAME = "localhost/sbx-wine:1"


def load_wine_image():
    folder = Path(os.environ["TEST_CLUSTER"])
    archive = folder / "wine.tar"
    env = {**os.environ, "SBX_HOME": str(folder / "builder"), "SBX_CACHE": str(CACHE)}
    build = [ROOT / "packaging/wine-image/build.py", archive, "--name", NAME, "--sbx", SBX]
    subprocess.run(build, env=env, check=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda node: node.import_image(archive), nodes()))
    archive.unlink()
    return NAME
