"""The desktop backends' contract, in pods of the Wine image."""

import pytest

from cluster.using import pods, use_cluster
from conftest import sbx_that_leaves_nothing
from e2e.test_contract import TestFlows, TestInOneSandbox  # noqa: F401


@pytest.fixture(scope="class")
def subject(tmp_path_factory, wine_image):
    for sbx in sbx_that_leaves_nothing(tmp_path_factory.mktemp("contract")):
        sbx.backend, sbx.keeper = "kubernetes", use_cluster(sbx)
        sbx.env.update(SBX_DESKTOP_BACKEND="kubernetes", SBX_KUBERNETES_WINE_IMAGE=wine_image)
        yield sbx
    assert not pods(sbx)
