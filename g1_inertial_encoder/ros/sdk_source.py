"""LowState through Unitree's SDK."""

from g1_inertial_encoder.inputs.sdk import SdkProcess
from g1_inertial_encoder.ros.source import Source


class SdkSource(SdkProcess, Source):
    name = "sdk"
