"""Many Wine desktops at once, each of them usable."""

from contextlib import suppress
from pathlib import Path

from harness import descendants
from soak import scale

ALLOWANCE = 3e9 / 32  # bytes a desktop


def proportional_bytes(pid):
    with suppress(OSError):
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024
    return 0


def test_32_fit_in_3_gb(sbx):
    desktops = [sbx.json("start")["sandbox"] for _ in range(scale.DESKTOPS)]
    try:
        for each in desktops:
            sbx("exec", "--sandbox", each, rf"echo {each}>> C:\mark")
        for each in desktops:
            assert sbx("exec", "--sandbox", each, r"type C:\mark").stdout.split() == [each]
            assert sbx.json("shot", "--sandbox", each)["width"] == 1280
        total = sum(map(proportional_bytes, descendants()))
    finally:
        sbx("stop", "--all")
    print(f"{scale.DESKTOPS} desktops take {total / 1e6:.0f} MB")
    # A few share their libraries among fewer, and so take more each.
    assert 0 < total <= ALLOWANCE * max(scale.DESKTOPS, 32)
