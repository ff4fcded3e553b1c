"""These tests run in the hub of bringup.py: `make test-cluster`."""

import os

import pytest

from cluster.using import pods, use_cluster
from cluster.wine import load_wine_image
from harness import wait_until


def pytest_configure():
    if "TEST_CLUSTER" not in os.environ:
        raise pytest.UsageError("these tests need a cluster: run `make test-cluster`")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name == "test_lost_node.py")  # which leaves one node


@pytest.fixture(scope="session")
def wine_image():
    """Its name, once both nodes have it."""
    return load_wine_image()


@pytest.fixture
def sbx(sbx):
    """With the cluster for commands. Afterwards, checks that it left no pod."""
    yield use_cluster(sbx)
    sbx("stop", "--all")
    wait_until(lambda: not pods(sbx), "its pods have gone", 15)
