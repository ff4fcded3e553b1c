"""--image: from a layout and Debian's registry on loopback, as root and as an ordinary user."""

import base64
import json
import shutil

import pytest

from hosts import in_namespaces
from images import Image, Link, Registry

TOP = {
    "etc/.wh.old": "",
    "usr/share/note": "second\n",
    "app/main": '#!/bin/sh\necho "$GREETING from $(pwd)"\n',
}
CONFIG = {"Env": ["PATH=/app:/bin", "GREETING=hello", "LANG=xx"], "WorkingDir": "/app"}
PASSWORD = "sesame"
# The registry takes only bcrypt.
LOGINS = "tester:$2b$04$abcdefghijklmnopqrstuuinwY/tkBVrn3xrxQI/TgnMHhkvl85RW\n"


@pytest.fixture(scope="module")
def image():
    return Image(TOP, **CONFIG)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")).running() as registry:
        yield registry


@pytest.fixture(autouse=True)
def own_cache(request):
    sbx = request.getfixturevalue("anyone" if "anyone" in request.fixturenames else "sbx")
    sbx.env["SBX_CACHE"] = sbx.folder / "odd: cache, this"
    sbx.cached = lambda: [path.parent.name for path in sbx.env["SBX_CACHE"].glob("images/*/*/root")]


def shell(sbx, line, **options):
    return sbx("exec", line, **options).stdout


def test_it_unpacks_where_a_file_is_mounted_among_the_hosts_programs(anyone, registry, image):
    """As a container's engine does with a graphics driver's tools."""
    name = registry.push(image, "team/tool")
    anyone(
        "create", "--image", name, prefix=in_namespaces("mount --bind /usr/bin/true /usr/bin/true")
    )
    assert anyone("exec", "--", "main").stdout == "hello from /app\n"


def test_a_sandbox_is_the_image_and_can_write_all_over_it(anyone, registry, image):
    name = registry.push(image, "team/tool")
    status = anyone.json("create", "--image", name, "--env", "MINE=1")
    assert status["image"] == {"name": name, "digest": image.digest}
    assert anyone("exec", "--", "main").stdout == "hello from /app\n"
    assert shell(anyone, "echo $HOME $LANG $MINE $(id -un) $USER") == "/root xx 1 root\n"
    assert (
        shell(anyone, "cat /usr/share/note; ls /usr /etc/old", status=1) == "second\n/usr:\nshare\n"
    )

    shell(
        anyone,
        "set -e; mkdir /new; for d in / /bin /etc /root /tmp /run /new; do touch $d/f; done;"
        "echo x >> /etc/passwd; mv /usr/share/note /app; rmdir /usr/share /usr; echo >/dev/null",
    )
    assert shell(anyone, "ls /new/f /app/note /usr", status=1) == "/app/note\n/new/f\n"
    # The image's root is nobody special.
    assert shell(anyone, "grep CapEff /proc/self/status").split()[1] == "0" * 16
    for line in "readlink /proc/1/fd/0", "unshare -U id", "echo > /run/sbx/sbx-guest":
        assert anyone("exec", line, status=None).returncode == 1, line

    anyone("delete")
    anyone("create", "--image", name)
    assert shell(anyone, "cat /usr/share/note; ls /new /f", status=1) == "second\n"


def test_a_job_runs_on_its_project_with_the_images_tools(anyone, image, user):
    name = image.save(anyone.folder / "layout", "v1") + ":v1"
    project = anyone.folder / "project"
    project.mkdir()
    (anyone.folder / ".gitconfig").write_text("[user]\nname = Tester\n")
    if anyone.as_user:
        user.own(anyone.folder)
    line = "main > said; touch /elsewhere; cat $GIT_CONFIG_SYSTEM; ls /usr/bin/bwrap"
    result = anyone.json("job", "--image", name, line, cwd=project, status=1)
    assert [change["path"] for change in result["changes"]] == ["said"]
    assert "Tester" in result["stdout"] and "No such file" in result["stderr"]
    anyone("apply", cwd=project)
    assert (project / "said").read_text() == f"hello from {project}\n"


def test_the_cache_goes_by_digest_and_follows_a_tag(sbx, tmp_path, image):
    def note(name):
        result = sbx.json("job", "--image", name, "--", "cat", "/usr/share/note", cwd=project)
        return result["stdout"].strip(), " ".join(result["notes"])

    project = tmp_path / "project"
    project.mkdir()
    with Registry(tmp_path).running() as registry:
        name = registry.push(image, "tool")
        assert note(name) == ("second", "")
        blobs = registry.requests("/blobs/")
        assert note(registry.push(image, "tool", "same")) == ("second", "")
        assert registry.requests("/blobs/") == blobs > 0
        registry.push(Image({"usr/share/note": "third"}), "tool")
        assert note(name) == ("third", "")
        assert "name and tag" in sbx.error(
            "create", "--image", name + "x", status=1, code="not_found"
        )

    assert note(f"{registry.host}/tool@{image.digest}") == ("second", "")
    text, remark = note(name)
    assert text == "third" and "may be out of date" in remark
    assert "refused" in sbx.error("create", "--image", name + "x", status=125, code="internal")


def test_gc_removes_the_images_that_nothing_stands_on(sbx, image):
    other = Image()
    sbx("create", "--name", "gone", "--image", other.save(sbx.folder / "other"))
    sbx("create", "--name", "kept", "--image", image.save(sbx.folder / "layout"))
    sbx("delete", "--sandbox", "gone")
    (removed,) = sbx.json("gc")["cache_removed"]
    assert removed.endswith(other.digest[7:]) and sbx.cached() == [image.digest[7:]]
    assert shell(sbx, "main") == "hello from /app\n"


def test_the_images_user_folder_and_workspace(sbx):
    files = {"workspace/src": "kept\n"}
    name = Image(files, User="app", WorkingDir="/not/there").save(sbx.folder / "layout")
    status = sbx.json("create", "--image", name, "--disk-mib", 8)
    assert "own /workspace" in status["notes"][0]
    said = shell(sbx, "id -u; id -g; echo $HOME; pwd; cat /workspace/src; touch /bin/f")
    assert said.split() == ["1234", "2345", "/home/app", "/not/there", "kept"]
    assert "No space" in sbx("exec", "dd if=/dev/zero of=/big bs=1M count=9", status=1).stderr


def test_a_layer_cannot_reach_the_host(sbx):
    target = sbx.folder / "target"
    target.mkdir()
    target.chmod(0o777)
    links = {path: Link(target) for path in ("run", "proc", "dev", "tmp", "etc/hosts")}
    files = {"out/planted": "x", f"../../../../../..{target}/climbed": "x", "bin/su": ("x", 0o6755)}
    sbx("create", "--image", Image({"out": Link(target)}, files, links).save(sbx.folder / "layout"))
    assert shell(sbx, "touch /run/f /tmp/f; stat -c %a /bin/su; cat /etc/hosts").startswith(
        "755\n127"
    )
    assert list(target.iterdir()) == []


def test_a_bad_image_gets_a_clear_error_and_leaves_nothing(sbx, registry, image):
    def refusal(name, status, code, *more):
        return sbx.error("create", "--image", name, *more, status=status, code=code)

    assert "not an image's name" in refusal(f"{registry.host}/Upper", 2, "invalid_request")
    assert "skopeo copy" in refusal("oci:nothing", 1, "not_found")
    name = image.save(sbx.folder / "layout")
    assert "name and tag" in refusal(name + ":other", 1, "not_found")
    assert "cannot start from an image" in refusal(name, 125, "unsupported", "--backend", "wine")
    foreign = Image(architecture="s390x").save(sbx.folder / "foreign")
    assert "linux on s390x" in refusal(foreign, 125, "unsupported")
    blob = sbx.folder / "layout/blobs" / list(image.blobs)[2].replace(":", "/")
    blob.write_bytes(blob.read_bytes()[:-1] + b"?")
    assert "igest did not match" in refusal(name, 125, "internal")
    assert [path for path in sbx.env["SBX_CACHE"].glob("images/*/*/") if path.is_dir()] == [
        sbx.env["SBX_CACHE"] / "images/user/names"
    ]


def test_an_mcp_client_takes_layouts_only_from_its_roots(sbx, connect, image):
    outside = image.save(sbx.folder / "outside")
    project = sbx.folder / "project"
    image.save(project / "inside")
    shutil.copytree(project / "inside", project / "linked", ignore=shutil.ignore_patterns("blobs"))
    (project / "linked/blobs").symlink_to(sbx.folder / "outside/blobs")
    client = connect(cwd=project)
    assert "outside the allowed roots" in client.refusal("create", "denied", image=outside)
    assert "links" in client.refusal("create", "denied", image="oci:linked")
    client("create", image="oci:inside")
    assert client("exec", command="main")["stdout"] == "hello from /app\n"


def test_only_the_user_pulls_with_the_users_logins(sbx, connect, tmp_path, image):
    registry = Registry(tmp_path)
    with registry.running():
        name = registry.push(image, "private/tool")
    (tmp_path / "logins").write_text(LOGINS)
    login = {"auth": base64.b64encode(f"tester:{PASSWORD}".encode()).decode()}
    (tmp_path / ".docker").mkdir()
    (tmp_path / ".docker/config.json").write_text(json.dumps({"auths": {registry.host: login}}))
    with registry.running(auth={"htpasswd": {"realm": "r", "path": str(tmp_path / "logins")}}):
        sbx("create", "--image", name)
        client = connect()
        for asked in name, f"{registry.host}/private/tool@{image.digest}":
            assert "trusted_registries" in client.refusal("create", "denied", image=asked)
        trusting = connect(env={"SBX_TRUSTED_REGISTRIES": f"{registry.host}/private"})
        assert trusting("create", image=name)["image"]["digest"] == image.digest
