import os
from importlib.util import find_spec

import pytest

if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):  # importing rclpy settles it, before a rig can
    os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"

if not find_spec("rclpy"):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def bench(tmp_path):
    from node_bench import Bench

    with Bench(tmp_path) as bench:
        yield bench
