"""The full-rate estimate for a slower control loop: it listens to the robot by itself, through Unitree's SDK."""

from __future__ import annotations

import math
import threading
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from g1_inertial_encoder.core.errors import InertialError, InputError
from g1_inertial_encoder.core.health.screen import LONGEST_STEP
from g1_inertial_encoder.core.states import States, Status
from g1_inertial_encoder.inputs.clock import LAG_WINDOW
from g1_inertial_encoder.inputs.sdk import SdkProcess
from g1_inertial_encoder.odometry import Odometry

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_PERIOD = 0.01  # s between two looks at the SDK's messages; `latest` takes one of its own
_STALE = "the input has stopped"


class Listener:
    """Every method may be called from any thread. Use it in a `with` statement, or call `close`."""

    def __init__(self, interface: str, domain: int = 0, **options: Any) -> None:
        """`interface` leads to the robot, such as eth0. The options are those of `Odometry`."""
        self._odometry = Odometry(**{"rate": math.inf, **options})
        self._sdk = SdkProcess(interface, domain)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._state: States | None = None
        self._heard_at = -math.inf
        self._stamp_offset: float = options.get("stamp_offset", 0.0)
        self._trouble: InertialError | None = None
        self._thread = threading.Thread(target=self._listen, name="g1 odometry", daemon=True)
        self._thread.start()

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def latest(self) -> States | None:
        """The newest state. One that is over 80 ms old has the status LOST, and says why.

        Before the first, this gives None, or raises the InertialError for which the robot's messages were refused.
        """
        with self._lock:
            self._take_messages()
            state, trouble, is_fresh = self._state, self._trouble, self._is_fresh()
        if state is None:
            if trouble:
                raise trouble
            return None
        if is_fresh:
            return state
        lost: dict[str, Any] = {"status": Status.LOST, "reason": str(trouble or _STALE)}
        return replace(state, **lost)

    def wait(self, timeout: float = 5.0) -> States:
        """The first state that is OK. Raises InputError, with what to check, if none comes in time."""
        end = time.monotonic() + timeout
        while (state := self.latest()) is None or state.status != Status.OK:
            if time.monotonic() > end:
                raise InputError(self._sdk.advice() if state is None else f"the estimate is not ok: {state.reason}")
            time.sleep(_PERIOD)
        return state

    def reset(self) -> None:
        with self._lock:
            self._odometry.reset()

    def set_pose(self, position: ArrayLike, orientation: ArrayLike, covariance: ArrayLike | None = None) -> None:
        with self._lock:
            self._odometry.set_pose(position, orientation, covariance)

    def close(self) -> None:
        with self._lock:
            if not self._closed.is_set():
                self._closed.set()
                self._sdk.close()
        self._thread.join()

    def _is_fresh(self) -> bool:
        """A slow simulator's stamps trail the clock, though its states are the newest there are."""
        if self._state is None or time.monotonic() - self._heard_at > LONGEST_STEP:
            return False
        trailing = LAG_WINDOW * max(1 - self._odometry.pace, 0.0)
        return bool(time.time() + self._stamp_offset - self._state.stamp <= LONGEST_STEP + trailing)

    def _listen(self) -> None:
        while not self._closed.wait(_PERIOD):
            with self._lock:
                self._take_messages()
                self._odometry.estimator.work_ahead()

    def _take_messages(self) -> None:
        try:
            if not self._closed.is_set() and self._sdk.feed(self._odometry) and (states := self._odometry.update()):
                self._state, self._trouble, self._heard_at = states[-1], None, time.monotonic()
        except InertialError as error:
            self._trouble = error
