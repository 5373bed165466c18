<?xml version="1.0"?>
<!-- Kinematics of the 29-joint Unitree G1 (rev 1.0), from the dimensions that Unitree publishes. No masses or meshes. -->
<robot name="g1">
  <link name="pelvis"/>

  <link name="imu_in_pelvis"/>
  <joint name="imu_in_pelvis_joint" type="fixed">
    <parent link="pelvis"/> <child link="imu_in_pelvis"/> <origin xyz="0.04525 0 -0.08339"/>
  </joint>

  <link name="left_hip_pitch_link"/>
  <joint name="left_hip_pitch_joint" type="revolute">
    <parent link="pelvis"/> <child link="left_hip_pitch_link"/> <origin xyz="0 0.064452 -0.1027"/>
    <axis xyz="0 1 0"/> <limit lower="-2.5307" upper="2.8798" effort="0" velocity="0"/>
  </joint>

  <link name="left_hip_roll_link"/>
  <joint name="left_hip_roll_joint" type="revolute">
    <parent link="left_hip_pitch_link"/> <child link="left_hip_roll_link"/> <origin xyz="0 0.052 -0.030465" rpy="0 -0.1749 0"/>
    <axis xyz="1 0 0"/> <limit lower="-0.5236" upper="2.9671" effort="0" velocity="0"/>
  </joint>

  <link name="left_hip_yaw_link"/>
  <joint name="left_hip_yaw_joint" type="revolute">
    <parent link="left_hip_roll_link"/> <child link="left_hip_yaw_link"/> <origin xyz="0.025001 0 -0.12412"/>
    <axis xyz="0 0 1"/> <limit lower="-2.7576" upper="2.7576" effort="0" velocity="0"/>
  </joint>

  <link name="left_knee_link"/>
  <joint name="left_knee_joint" type="revolute">
    <parent link="left_hip_yaw_link"/> <child link="left_knee_link"/> <origin xyz="-0.078273 0.002149 -0.17734" rpy="0 0.1749 0"/>
    <axis xyz="0 1 0"/> <limit lower="-0.087267" upper="2.8798" effort="0" velocity="0"/>
  </joint>

  <link name="left_ankle_pitch_link"/>
  <joint name="left_ankle_pitch_joint" type="revolute">
    <parent link="left_knee_link"/> <child link="left_ankle_pitch_link"/> <origin xyz="0 -9.4e-05 -0.30001"/>
    <axis xyz="0 1 0"/> <limit lower="-0.87267" upper="0.5236" effort="0" velocity="0"/>
  </joint>

  <link name="left_ankle_roll_link"/>
  <joint name="left_ankle_roll_joint" type="revolute">
    <parent link="left_ankle_pitch_link"/> <child link="left_ankle_roll_link"/> <origin xyz="0 0 -0.017558"/>
    <axis xyz="1 0 0"/> <limit lower="-0.2618" upper="0.2618" effort="0" velocity="0"/>
  </joint>

  <link name="right_hip_pitch_link"/>
  <joint name="right_hip_pitch_joint" type="revolute">
    <parent link="pelvis"/> <child link="right_hip_pitch_link"/> <origin xyz="0 -0.064452 -0.1027"/>
    <axis xyz="0 1 0"/> <limit lower="-2.5307" upper="2.8798" effort="0" velocity="0"/>
  </joint>

  <link name="right_hip_roll_link"/>
  <joint name="right_hip_roll_joint" type="revolute">
    <parent link="right_hip_pitch_link"/> <child link="right_hip_roll_link"/> <origin xyz="0 -0.052 -0.030465" rpy="0 -0.1749 0"/>
    <axis xyz="1 0 0"/> <limit lower="-2.9671" upper="0.5236" effort="0" velocity="0"/>
  </joint>

  <link name="right_hip_yaw_link"/>
  <joint name="right_hip_yaw_joint" type="revolute">
    <parent link="right_hip_roll_link"/> <child link="right_hip_yaw_link"/> <origin xyz="0.025001 0 -0.12412"/>
    <axis xyz="0 0 1"/> <limit lower="-2.7576" upper="2.7576" effort="0" velocity="0"/>
  </joint>

  <link name="right_knee_link"/>
  <joint name="right_knee_joint" type="revolute">
    <parent link="right_hip_yaw_link"/> <child link="right_knee_link"/> <origin xyz="-0.078273 -0.002149 -0.17734" rpy="0 0.1749 0"/>
    <axis xyz="0 1 0"/> <limit lower="-0.087267" upper="2.8798" effort="0" velocity="0"/>
  </joint>

  <link name="right_ankle_pitch_link"/>
  <joint name="right_ankle_pitch_joint" type="revolute">
    <parent link="right_knee_link"/> <child link="right_ankle_pitch_link"/> <origin xyz="0 9.4e-05 -0.30001"/>
    <axis xyz="0 1 0"/> <limit lower="-0.87267" upper="0.5236" effort="0" velocity="0"/>
  </joint>

  <link name="right_ankle_roll_link"/>
  <joint name="right_ankle_roll_joint" type="revolute">
    <parent link="right_ankle_pitch_link"/> <child link="right_ankle_roll_link"/> <origin xyz="0 0 -0.017558"/>
    <axis xyz="1 0 0"/> <limit lower="-0.2618" upper="0.2618" effort="0" velocity="0"/>
  </joint>

  <link name="waist_yaw_link"/>
  <joint name="waist_yaw_joint" type="revolute">
    <parent link="pelvis"/> <child link="waist_yaw_link"/> <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/> <limit lower="-2.618" upper="2.618" effort="0" velocity="0"/>
  </joint>

  <link name="waist_roll_link"/>
  <joint name="waist_roll_joint" type="revolute">
    <parent link="waist_yaw_link"/> <child link="waist_roll_link"/> <origin xyz="-0.0039635 0 0.044"/>
    <axis xyz="1 0 0"/> <limit lower="-0.52" upper="0.52" effort="0" velocity="0"/>
  </joint>

  <link name="torso_link"/>
  <joint name="waist_pitch_joint" type="revolute">
    <parent link="waist_roll_link"/> <child link="torso_link"/> <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/> <limit lower="-0.52" upper="0.52" effort="0" velocity="0"/>
  </joint>

  <!-- The LiDAR, as Unitree describes it for current robots and for those with mode_machine 1 to 3. -->
  <link name="imu_in_torso"/>
  <joint name="imu_in_torso_joint" type="fixed">
    <parent link="torso_link"/> <child link="imu_in_torso"/> <origin xyz="-0.03959 -0.00224 0.14792"/>
  </joint>

  <link name="mid360_link"/>
  <joint name="mid360_joint" type="fixed">
    <parent link="torso_link"/> <child link="mid360_link"/> <origin xyz="0.0002835 0.00003 0.428434" rpy="3.141593 0.051121 0"/>
  </joint>
  <!-- Unitree's files for mode_machine 1 to 3 had the LiDAR upright, by mistake. Parameter files may name this link. -->
  <link name="early_mid360_link"/>
  <joint name="early_mid360_joint" type="fixed">
    <parent link="torso_link"/> <child link="early_mid360_link"/> <origin xyz="0.0002835 0.00003 0.428434" rpy="3.141593 0.051121 0"/>
  </joint>

  <link name="left_shoulder_pitch_link"/>
  <joint name="left_shoulder_pitch_joint" type="revolute">
    <parent link="torso_link"/> <child link="left_shoulder_pitch_link"/> <origin xyz="0.0039563 0.10022 0.24778" rpy="0.27931 0 0"/>
    <axis xyz="0 1 0"/> <limit lower="-3.0892" upper="2.6704" effort="0" velocity="0"/>
  </joint>

  <link name="left_shoulder_roll_link"/>
  <joint name="left_shoulder_roll_joint" type="revolute">
    <parent link="left_shoulder_pitch_link"/> <child link="left_shoulder_roll_link"/> <origin xyz="0 0.038 -0.013831" rpy="-0.27925 0 0"/>
    <axis xyz="1 0 0"/> <limit lower="-1.5882" upper="2.2515" effort="0" velocity="0"/>
  </joint>

  <link name="left_shoulder_yaw_link"/>
  <joint name="left_shoulder_yaw_joint" type="revolute">
    <parent link="left_shoulder_roll_link"/> <child link="left_shoulder_yaw_link"/> <origin xyz="0 0.00624 -0.1032"/>
    <axis xyz="0 0 1"/> <limit lower="-2.618" upper="2.618" effort="0" velocity="0"/>
  </joint>

  <link name="left_elbow_link"/>
  <joint name="left_elbow_joint" type="revolute">
    <parent link="left_shoulder_yaw_link"/> <child link="left_elbow_link"/> <origin xyz="0.015783 0 -0.080518"/>
    <axis xyz="0 1 0"/> <limit lower="-1.0472" upper="2.0944" effort="0" velocity="0"/>
  </joint>

  <link name="left_wrist_roll_link"/>
  <joint name="left_wrist_roll_joint" type="revolute">
    <parent link="left_elbow_link"/> <child link="left_wrist_roll_link"/> <origin xyz="0.1 0.001888 -0.01"/>
    <axis xyz="1 0 0"/> <limit lower="-1.9722" upper="1.9722" effort="0" velocity="0"/>
  </joint>

  <link name="left_wrist_pitch_link"/>
  <joint name="left_wrist_pitch_joint" type="revolute">
    <parent link="left_wrist_roll_link"/> <child link="left_wrist_pitch_link"/> <origin xyz="0.038 0 0"/>
    <axis xyz="0 1 0"/> <limit lower="-1.6144" upper="1.6144" effort="0" velocity="0"/>
  </joint>

  <link name="left_wrist_yaw_link"/>
  <joint name="left_wrist_yaw_joint" type="revolute">
    <parent link="left_wrist_pitch_link"/> <child link="left_wrist_yaw_link"/> <origin xyz="0.046 0 0"/>
    <axis xyz="0 0 1"/> <limit lower="-1.6144" upper="1.6144" effort="0" velocity="0"/>
  </joint>

  <link name="right_shoulder_pitch_link"/>
  <joint name="right_shoulder_pitch_joint" type="revolute">
    <parent link="torso_link"/> <child link="right_shoulder_pitch_link"/> <origin xyz="0.0039563 -0.10022 0.24778" rpy="-0.27931 0 0"/>
    <axis xyz="0 1 0"/> <limit lower="-3.0892" upper="2.6704" effort="0" velocity="0"/>
  </joint>

  <link name="right_shoulder_roll_link"/>
  <joint name="right_shoulder_roll_joint" type="revolute">
    <parent link="right_shoulder_pitch_link"/> <child link="right_shoulder_roll_link"/> <origin xyz="0 -0.038 -0.013831" rpy="0.27925 0 0"/>
    <axis xyz="1 0 0"/> <limit lower="-2.2515" upper="1.5882" effort="0" velocity="0"/>
  </joint>

  <link name="right_shoulder_yaw_link"/>
  <joint name="right_shoulder_yaw_joint" type="revolute">
    <parent link="right_shoulder_roll_link"/> <child link="right_shoulder_yaw_link"/> <origin xyz="0 -0.00624 -0.1032"/>
    <axis xyz="0 0 1"/> <limit lower="-2.618" upper="2.618" effort="0" velocity="0"/>
  </joint>

  <link name="right_elbow_link"/>
  <joint name="right_elbow_joint" type="revolute">
    <parent link="right_shoulder_yaw_link"/> <child link="right_elbow_link"/> <origin xyz="0.015783 0 -0.080518"/>
    <axis xyz="0 1 0"/> <limit lower="-1.0472" upper="2.0944" effort="0" velocity="0"/>
  </joint>

  <link name="right_wrist_roll_link"/>
  <joint name="right_wrist_roll_joint" type="revolute">
    <parent link="right_elbow_link"/> <child link="right_wrist_roll_link"/> <origin xyz="0.1 -0.001888 -0.01"/>
    <axis xyz="1 0 0"/> <limit lower="-1.9722" upper="1.9722" effort="0" velocity="0"/>
  </joint>

  <link name="right_wrist_pitch_link"/>
  <joint name="right_wrist_pitch_joint" type="revolute">
    <parent link="right_wrist_roll_link"/> <child link="right_wrist_pitch_link"/> <origin xyz="0.038 0 0"/>
    <axis xyz="0 1 0"/> <limit lower="-1.6144" upper="1.6144" effort="0" velocity="0"/>
  </joint>

  <link name="right_wrist_yaw_link"/>
  <joint name="right_wrist_yaw_joint" type="revolute">
    <parent link="right_wrist_pitch_link"/> <child link="right_wrist_yaw_link"/> <origin xyz="0.046 0 0"/>
    <axis xyz="0 0 1"/> <limit lower="-1.6144" upper="1.6144" effort="0" velocity="0"/>
  </joint>
</robot>
