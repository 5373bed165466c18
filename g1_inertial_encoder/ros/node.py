"""The ROS 2 node: a source, the estimator and the outputs, in one loop."""

from __future__ import annotations

import time
from typing import Any, Callable

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from g1_inertial_encoder.core.body.kinematics import Body
from g1_inertial_encoder.core.errors import InputError, SetupError
from g1_inertial_encoder.odometry import Odometry
from g1_inertial_encoder.ros import outputs
from g1_inertial_encoder.ros.iceoryx import safe_for_bytes
from g1_inertial_encoder.ros.localhost import NotLocalError, is_local
from g1_inertial_encoder.ros.reporter import Reporter
from g1_inertial_encoder.ros.requests import Requests
from g1_inertial_encoder.ros.sdk_source import SdkSource
from g1_inertial_encoder.ros.settings import NODE_NAME, PARAMETERS, NodeSettings, unknown_parameters
from g1_inertial_encoder.ros.source import Source
from g1_inertial_encoder.ros.topic_source import TopicSource

REPORT_PERIOD = 1.0  # s
SHORTEST_SLEEP, LONGEST_SLEEP = 0.001, 0.02  # s between two looks at the source
_NO_MIDDLEWARE = (
    "ROS cannot start its middleware; check that the network interface in CYCLONEDDS_URI, which Unitree's setup.sh "
    "sets to enp3s0, exists on this computer and is up"
)


class OdometryNode(Node):
    def __init__(self) -> None:
        try:
            super().__init__(NODE_NAME)
        except RuntimeError as error:  # rclpy's own errors are these, and the middleware has said why
            raise SetupError(_NO_MIDDLEWARE) from error
        self._settings = settings = NodeSettings.of({name: self._declare(name) for name in PARAMETERS})
        if settings.bag and not is_local():
            self.get_logger().info("starting again on localhost alone, as a bag's odom and TF would mislead a robot")
            self.destroy_node()
            raise NotLocalError
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

        # Publishers come first, so that discovery goes on while the model loads.
        tf = self.create_publisher(TFMessage, "/tf", 100)
        self._outputs: list[outputs.Output] = [outputs.Estimate(self, settings, tf)]
        self._contacts = outputs.Contacts(self)
        self._outputs.append(self._contacts)
        if settings.publish_footprint:
            self._outputs.append(outputs.Planar(self, settings, tf))
        if settings.publish_virtual_imus:
            self._outputs.append(outputs.VirtualImus(self, settings, tf))
        if settings.publish_path:
            self._outputs.append(outputs.Trail(self, settings))
        motion = self.create_publisher(String, "motion", 10)

        self._odometry = Odometry(
            body=settings.body,
            model=settings.model or None,
            rate=settings.rate,
            stamp_offset=settings.stamp_offset,
            phrases=settings.phrases or None,
            on_caption=lambda caption: motion.publish(String(data=caption.text)),
            imu_frame=settings.imu_frame or None,
            calibration=settings.calibration or None,
        )
        self._source = self._open_source()
        self._reporter = Reporter(
            self, self._source, settings.stamp_offset, unknown_parameters(self._parameter_overrides)
        )
        self._settled, self._restarts, self._last_stamp = False, 0, 0.0
        self._due = 0.0  # when the sample for the next state should have come, on the monotonic clock
        self._requests = Requests(self, self._spinner, self._odometry, settings, self._reset_outputs)

    def create_publisher(self, *arguments: Any, **options: Any) -> Publisher:
        return safe_for_bytes(super().create_publisher(*arguments, **options))

    def run(self, stopped: Callable[[], bool]) -> None:
        next_report = 0.0
        try:
            while not stopped() and not self._source.finished:
                self._step()
                self._requests.serve()
                now = time.monotonic()
                if now >= next_report:
                    next_report = now + REPORT_PERIOD
                    self._reporter.report(self._odometry.health())
                # Late samples are looked for often at first, and seldom once the input has stopped.
                early = self._due - time.monotonic()
                self._source.wait(min(early if early > 0 else max(-early / 4, SHORTEST_SLEEP), LONGEST_SLEEP))
            self._reporter.report(self._odometry.health())
            if self._source.finished and not self._settled:
                raise InputError(self._source.advice())
        finally:
            self._source.close()

    def _step(self) -> None:
        looked_at, odometry = time.monotonic(), self._odometry
        odometry.estimator.prompt_contacts = self._contacts.is_wanted()
        try:
            states = odometry.update() if self._source.feed(odometry) else None
        except InputError as error:
            if self._settings.bag:
                raise
            self._reporter.refuse(str(error))
            return
        samples, body = odometry.samples, odometry.body
        if states is None or not samples or not body:
            self._reporter.miss()
            return
        if not self._settled:
            self._settle(body)
        if odometry.restarts != self._restarts:
            self._restarts = odometry.restarts
            self._reset_outputs()
        self._reporter.follow(states)
        for output in self._outputs:
            output.publish(body, samples, states)
        odometry.estimator.work_ahead()  # after publishing, so that no state waits for the encoder
        if len(states):
            self._last_stamp = states.stamp[-1]
        period = 1 / self._settings.rate
        self._due = looked_at + period - (samples.stamp[-1] - self._last_stamp) % period

    def _settle(self, body: Body) -> None:
        """The first samples have shown the source and the robot."""
        self._settled, settings, health = True, self._settings, self._odometry.health()
        self._source.keep_only(health.source)
        self.get_logger().info(f"reading a {health.variant} from {self._source.name}")
        from_lowstate = health.source == "lowstate"  # otherwise imu/data and joint_states are the inputs
        if settings.publish_joint_states:
            self._outputs.append(outputs.Joints(self, self._odometry, as_driver=from_lowstate))
        if settings.publish_imu and from_lowstate:
            self._outputs.append(outputs.PelvisImu(self, settings))
        outputs.publish_static_frames(self, settings, body)

    def _open_source(self) -> Source:
        settings = self._settings
        if settings.bag:
            if not hasattr(self, "resolve_topic_name"):
                raise SetupError(f"Foxy cannot play {settings.bag}; use Humble or later, or `g1-inertial replay`")
            from g1_inertial_encoder.ros.bag_source import BagSource  # rosbags is not on the robot

            return BagSource(self, settings.bag, settings.speed, settings.loop)
        if settings.source in ("sdk", "auto") and settings.interface:
            if self.get_parameter("use_sim_time").value:
                raise SetupError("the SDK's messages are timed by the system's clock; turn use_sim_time off")
            return SdkSource(settings.interface, settings.sdk_domain)
        return TopicSource(self, self._spinner, settings.source)

    def _declare(self, name: str) -> object:
        descriptor = ParameterDescriptor(description=PARAMETERS[name].metadata["description"], read_only=True)
        if hasattr(descriptor, "dynamic_typing"):  # as on Foxy: NodeSettings checks the type, and takes 50 for 50.0
            descriptor.dynamic_typing = True
        return self.declare_parameter(name, PARAMETERS[name].default, descriptor).value

    def _reset_outputs(self) -> None:
        for output in self._outputs:
            output.reset()
