from g1_inertial_encoder.ros.localhost import localhost_only, mended_for_foxy

FOXY_ON_CYCLONE = {"ROS_DISTRO": "foxy", "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp", "CYCLONEDDS_URI": "eth0.xml"}


def test_every_way_out_is_closed_on_each_middleware():
    assert localhost_only({"ROS_DISTRO": "humble"})["ROS_LOCALHOST_ONLY"] == "1"
    jazzy = localhost_only({"ROS_DISTRO": "jazzy", "RMW_IMPLEMENTATION": "rmw_zenoh_cpp"})
    assert (jazzy["RMW_IMPLEMENTATION"], jazzy["ROS_AUTOMATIC_DISCOVERY_RANGE"]) == ("rmw_fastrtps_cpp", "LOCALHOST")
    assert jazzy["CYCLONEDDS_URI"] is None and "ROS_LOCALHOST_ONLY" not in jazzy
    assert "127.0.0.1" in localhost_only(FOXY_ON_CYCLONE)["CYCLONEDDS_URI"]


def test_a_robots_own_setting_is_left_alone():
    assert not mended_for_foxy(FOXY_ON_CYCLONE)
    assert mended_for_foxy({**FOXY_ON_CYCLONE, "ROS_LOCALHOST_ONLY": "1"})["ROS_LOCALHOST_ONLY"] == "0"
