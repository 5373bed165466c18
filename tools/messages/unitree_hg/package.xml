<?xml version="1.0"?>
<package format="3">
  <name>unitree_hg</name>
  <version>0.0.0</version>
  <description>LowState alone, from Unitree's published field lists</description>
  <maintainer email="maintainers@users.noreply.g1inertialencoder.example">G1inertialencoder maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
