"""A simulated G1 that walks on our estimate, beside the same policy on the true velocity. Needs `pip install mujoco`.

python examples/mujoco_walk.py SCENE POLICY

SCENE is unitree_robots/g1/scene_29dof.xml of github.com/unitreerobotics/unitree_mujoco.
POLICY is mujoco_playground/experimental/sim2sim/onnx/g1_policy.onnx of github.com/google-deepmind/mujoco_playground.
"""

import argparse
import math

import mujoco
import numpy as np
import onnxruntime

from g1_inertial_encoder import G1_JOINTS, Estimator, Samples, load_body

STEP, STEPS_PER_ACTION, SECONDS_PER_COMMAND = 0.002, 10, 4
FALLEN = 0.4  # m of the pelvis's height

# What the policy was trained with
LEG = [-0.312, 0, 0, 0.669, -0.363, 0]
POSTURE = np.r_[LEG, LEG, 0, 0, 0.073, 0.2, 0.2, 0, 0.6, 0, 0, 0, 0.2, -0.2, 0, 0.6, 0, 0, 0]
STIFFNESS = np.r_[[75, 75, 75, 75, 20, 2] * 2, [75] * 3, [75, 75, 75, 75, 2, 2, 2] * 2]
DAMPING = np.r_[[2, 2, 2, 2, 1, 0.2] * 2, [2] * 3, [2, 2, 2, 2, 0.2, 0.2, 0.2] * 2]
ACTION_SCALE, GAIT_FREQUENCY, VELOCITY_POINT = 0.5, 1.5, np.array([0.04525, 0, -0.08339])


def walk(model, policy, seconds, seed, on_estimate):
    """Gives the mean errors of following the command and of the estimate, in m/s, and whether the robot fell."""
    data, random = mujoco.MjData(model), np.random.default_rng(seed)
    data.qpos[2], data.qpos[7:] = 0.76, POSTURE
    body = load_body("g1_29dof", imu_frame="pelvis")  # where Unitree's model has its IMU
    estimator, columns = Estimator(body, rate=math.inf), [G1_JOINTS.index(name) for name in body.joint_names]
    gyro_bias, accel_bias, zeros = random.normal(0, 0.005, 3), random.normal(0, 0.1, 3), random.normal(0, 0.01, 29)
    estimate, action, errors = np.zeros(3), np.zeros(29), []

    for step in range(round(seconds / STEP)):
        if step % round(SECONDS_PER_COMMAND / STEP) == 0:
            command = random.uniform([-0.5, -0.3, -0.6], [0.9, 0.3, 0.6]) * (step > 0)
        angles, rate = data.qpos[7:].copy(), data.qvel[3:6].copy()
        data.ctrl[:] = STIFFNESS * (POSTURE + ACTION_SCALE * action - angles)
        velocity = data.qvel[:3].copy()
        mujoco.mj_step(model, data)  # its sensors are those of the state that it began with
        attitude = data.body("pelvis").xmat.reshape(3, 3)
        velocity, torque = velocity @ attitude, data.actuator_force - DAMPING * data.qvel[6:]

        gyro = random.normal(data.sensor("imu_gyro").data + gyro_bias, 0.005)
        accel = random.normal(data.sensor("imu_acc").data + accel_bias, 0.035)
        quaternion = np.roll(data.sensor("imu_quat").data, -1)
        sample = Samples.of(data.time, gyro, accel, (angles + zeros)[columns], quaternion, torque=torque[columns])
        if states := estimator.update(sample):
            estimate = states.velocity[-1]

        if step % STEPS_PER_ACTION == 0:
            felt = (estimate if on_estimate else velocity) + np.cross(rate, VELOCITY_POINT)
            phases = 2 * np.pi * GAIT_FREQUENCY * data.time + np.array([0, np.pi])
            joints = angles - POSTURE, data.qvel[6:], action
            seen = np.concatenate([felt, rate, -attitude[2], command, *joints, np.cos(phases), np.sin(phases)])
            action = policy.run(["continuous_actions"], {"obs": seen[None].astype(np.float32)})[0][0]
            errors.append([np.linalg.norm(velocity[:2] - command[:2]), np.linalg.norm(estimate - velocity)])
        if data.qpos[2] < FALLEN:
            break
    return *np.mean(errors, axis=0), data.qpos[2] < FALLEN


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scene")
    parser.add_argument("policy")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    model, policy = mujoco.MjModel.from_xml_path(arguments.scene), onnxruntime.InferenceSession(arguments.policy)
    model.opt.timestep, model.dof_damping[6:] = STEP, DAMPING

    for name, on_estimate in (("the true velocity", False), ("our estimate", True)):
        runs = np.array([walk(model, policy, arguments.seconds, seed, on_estimate) for seed in range(arguments.runs)])
        (following, estimating), falls = runs[:, :2].mean(axis=0), int(runs[:, 2].sum())
        print(f"On {name}: command error {following:.3f} m/s, {falls} falls; estimate's error {estimating:.3f} m/s")


if __name__ == "__main__":
    main()
