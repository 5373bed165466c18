rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 5990011779
  files:
  - duration:
      nanoseconds: 5990011779
    message_count: 2998
    path: standard.db3
    starting_time:
      nanoseconds_since_epoch: 1790000000000407303
  message_count: 2998
  relative_file_paths:
  - standard.db3
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1790000000000407303
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 600
    topic_metadata:
      name: /ground_truth
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 1199
    topic_metadata:
      name: /imu/data
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/Imu
      type_description_hash: 
        RIHS01_7d9a00ff131080897a5ec7e26e315954b8eae3353c3f995c55faf71574000b5b
  - message_count: 1199
    topic_metadata:
      name: /joint_states
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  version: 8
