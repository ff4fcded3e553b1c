"""A job on Wine, against copying the same project in by hand, which gives no changes."""

from typing import Iterator

from measure import Figure, Sbx, medians, milliseconds

FILES = 2000
COMMAND = ("--", "cmd", "/c", "echo x> new")


def desktop_job(sbx: Sbx) -> Iterator[Figure]:
    project = sbx.folder / "project"
    for number in range(FILES):
        path = project / str(number // 50) / f"{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(4096))

    def job() -> None:
        assert (
            len(sbx("job", "--backend", "wine", "--workspace", project, *COMMAND)["changes"]) == 1
        )

    def by_hand() -> None:
        sbx("start", "--offline")
        sbx("push", project)
        sbx("exec", *COMMAND)
        sbx("stop")

    ours, baseline = medians(lambda: milliseconds(job), lambda: milliseconds(by_hand), rounds=3)
    yield Figure("a Wine job on 2,000 files", ours, "ms", 2.5, baseline, "start, push, exec, stop")
