"""Failures that a user can mend. Each message is one line with the cause and the remedy."""


class InertialError(Exception):
    """Base of every expected failure."""


class BodyError(InertialError):
    """A body profile or its URDF cannot be used."""


class InputError(InertialError):
    """The data cannot give a right answer."""


class ModelError(InertialError):
    """A model file cannot be used."""


class CalibrationError(InertialError):
    """A calibration file cannot be read, or is another robot's."""


class SetupError(InertialError):
    """The node or the listener cannot start with these settings, or in this environment."""
