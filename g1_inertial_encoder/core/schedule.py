"""When each token is read, and when it reaches the filter."""

from __future__ import annotations

from typing import Callable, Iterator

from g1_inertial_encoder.core.body.calibration import Calibration
from g1_inertial_encoder.core.encoder.reader import ReadToken, TokenReader
from g1_inertial_encoder.core.strapdown import InertialTrack

_GRACE = 0.0135  # s from a token's end until it is due: a little over one cycle of a node, in which to work ahead


class Schedule:
    """A token may be read at any time from its end until it is due. That changes no result."""

    def __init__(self, reader: TokenReader, calibration: Callable[[], Calibration]) -> None:
        self.reader, self._calibration = reader, calibration
        self._read: ReadToken | None = None
        self._due = 0.0

    def split(self, track: InertialTrack) -> Iterator[tuple[InertialTrack, ReadToken | None]]:
        """The track in pieces, each with the token that falls due after it. Use each before taking the next."""
        self.reader.add(track)
        while True:
            if track.time[-1] > self.reader.token_end + _GRACE:
                self.work_ahead()
            due = track.time.searchsorted(self._due, side="right") if self._read else len(track)
            if due == len(track):
                yield track, None
                return
            read, self._read = self._read, None
            yield track[:due], read
            track = track[due:]

    def work_ahead(self) -> None:
        if not self._read:
            token_end = self.reader.token_end
            self._read = self.reader.read(self._calibration())
            if self._read:
                self._due = max(token_end + _GRACE, self._read.samples.time[-1])

    def flush(self) -> ReadToken | None:
        """A token that is complete, whether it is due or not."""
        self.work_ahead()
        read, self._read = self._read, None
        return read
