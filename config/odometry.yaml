# The node's parameters, at their defaults. docs/ros.md explains them.
/**:
  ros__parameters:
    source: auto
    interface: ""
    sdk_domain: 0

    model: ""
    phrases: ""
    calibration: ""
    body: auto
    imu_frame: ""
    rate: 100.0
    stamp_offset: 0.0

    odom_frame: odom
    base_frame: pelvis
    frame_prefix: ""
    publish_tf: true

    publish_footprint: false
    publish_base_link: false
    publish_joint_states: false
    lidar_link: ""
    publish_imu: false
    publish_virtual_imus: false
    publish_path: false
