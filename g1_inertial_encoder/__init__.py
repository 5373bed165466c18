"""Odometry for the Unitree G1 from its pelvis IMU and joints."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line's help needs no numpy.
_HOMES = {
    "Caption": "core.encoder.captions",
    "Embedder": "core.embedder",
    "Embeddings": "core.embedder",
    "Estimator": "core.estimator",
    "G1_JOINTS": "core.body.g1",
    "Health": "inputs.health",
    "InertialError": "core.errors",
    "InputError": "core.errors",
    "Listener": "listener",
    "Odometry": "odometry",
    "Samples": "core.samples",
    "States": "core.states",
    "Status": "core.states",
    "WornImu": "core.worn.signals",
    "WornTrack": "core.worn.tracking",
    "load_body": "core.body.kinematics",
    "track_worn": "core.worn.tracking",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"{__name__} has no '{name}'; it has {', '.join(_HOMES)}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
