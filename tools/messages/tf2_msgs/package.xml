<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>TFMessage alone, for ROS 2 from Python wheels</description>
  <maintainer email="maintainers@users.noreply.g1inertialencoder.example">G1inertialencoder maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
