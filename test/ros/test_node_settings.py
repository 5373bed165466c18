import math
from pathlib import Path

import pytest
import yaml

from g1_inertial_encoder.core.errors import SetupError
from g1_inertial_encoder.core.share import share_path
from g1_inertial_encoder.ros.settings import PARAMETERS, NodeSettings, unknown_parameters


def test_the_parameter_file_holds_the_defaults():
    values = yaml.safe_load(share_path("config", "odometry.yaml").read_text())["/**"]["ros__parameters"]
    assert set(PARAMETERS) - set(values) == {"bag", "speed", "loop"}
    assert NodeSettings.of(values) == NodeSettings()


def test_a_parameter_file_of_format_1_still_opens():
    stored = Path(__file__).parents[1] / "data" / "format1" / "odometry.yaml"
    values = yaml.safe_load(stored.read_text())["/**"]["ros__parameters"]
    assert NodeSettings.of(values) == NodeSettings() and not unknown_parameters(values)


def test_a_whole_number_is_taken_for_a_rate():
    assert repr(NodeSettings.of({"rate": 50}).rate) == "50.0"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"rate": 0.0}, "rate is 0; give 10 to 1000"),
        ({"rate": "fast"}, "give a number"),
        ({"stamp_offset": math.nan}, "stamp_offset is nan"),
        ({"publish_tf": "maybe"}, "true or false"),
        ({"source": "sdk"}, "interface is empty"),
        ({"source": "standard", "bag": "walk"}, "leave it at auto"),
        ({"base_frame": "odom"}, "two different names"),
        ({"odom_frame": ""}, "two different names"),
        ({"frame_prefix": "/g1/"}, "no slash in front"),
    ],
)
def test_wrong_values_are_refused(values, cause):
    with pytest.raises(SetupError, match=cause):
        NodeSettings.of(values)
