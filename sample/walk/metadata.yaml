rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 21936002424
  files:
  - duration:
      nanoseconds: 21936002424
    message_count: 7314
    path: walk.mcap
    starting_time:
      nanoseconds_since_epoch: 1790000000000407303
  message_count: 7314
  relative_file_paths:
  - walk.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1790000000000407303
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1829
    topic_metadata:
      name: /ground_truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 5485
    topic_metadata:
      name: /lowstate
      offered_qos_profiles: ''
      serialization_format: cdr
      type: unitree_hg/msg/LowState
      type_description_hash: 
        RIHS01_aee6c5bd4b4d2eeca854bf47e32e4e3d34c47c2cafa05c08b6b0fa4bc51c6b3a
  version: 8
