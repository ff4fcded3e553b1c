"""A workspace that is carried to a Linux guest ends as it would have, edited in place."""

from harness import ROOT
from remoting import client_at
from workspaces import Project, tree

EDITS = (ROOT / "tests/random_edits.py").read_text()
EDIT_ON_HOST = 'python3 -c "$@"'
ROUNDS = 9


def test_random_edits_applied_after_some_commands(server, tmp_path):
    client = client_at(tmp_path, server.client("carried").env)
    project = Project(client)
    project.host(EDIT_ON_HOST, EDITS, "carried", "50")
    project.host("cp -a . ../expected")
    expected = Project(client, name="expected")
    project("create", "--workspace", ".")
    try:
        for seed in range(ROUNDS):
            expected.host(EDIT_ON_HOST, EDITS, str(seed), "12")
            project("exec", "--", "python3", "-c", EDITS, seed, 12)
            if seed % 3 != 1:
                project("apply")
                assert tree(project.path) == tree(expected.path), seed
    finally:
        project("delete")
