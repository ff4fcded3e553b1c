"""These tests run in the hub of bringup.py: `make test-cluster`."""

import os

import pytest

from cluster.using import pods, use_cluster
from harness import wait_until


def pytest_configure():
    if "TEST_CLUSTER" not in os.environ:
        raise pytest.UsageError("these tests need a cluster: run `make test-cluster`")


@pytest.fixture
def sbx(sbx):
    """With the cluster for commands. Afterwards, checks that it left no pod."""
    yield use_cluster(sbx)
    sbx("stop", "--all")
    wait_until(lambda: not pods(sbx), "its pods have gone", 15)
