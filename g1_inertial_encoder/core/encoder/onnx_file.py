"""A trained network on onnxruntime, with the memory that it keeps from one call to the next."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, ClassVar, Mapping

import numpy as np
import onnxruntime

from g1_inertial_encoder.core.errors import ModelError
from g1_inertial_encoder.core.share import share_path

NETWORKS = ("encoder", "stance", "contacts")


def model_path(network: str, model: str | Path | None = None) -> Path:
    """`model` is an encoder's file, or a folder with any of the networks. For those that it lacks, the shipped ones."""
    shipped = share_path("models", f"{network}.onnx")
    if not model:
        return shipped
    model = Path(model).expanduser()
    if not model.is_dir():
        return model if network == "encoder" else shipped
    found = {name: path for name in NETWORKS if (path := model / f"{name}.onnx").exists()}
    if not found:
        files = ", ".join(f"{name}.onnx" for name in NETWORKS)
        raise ModelError(f"the folder {model} has no model; it needs at least one of {files}")
    return found.get(network, shipped)


class OnnxNetwork:
    """The file's caches follow its other inputs, and their next values follow its other outputs."""

    name: ClassVar[str]
    contract: ClassVar[Mapping[str, Any]]  # what the file's metadata must say
    inputs: ClassVar[tuple[str, ...]]
    usual_sizes: ClassVar[Mapping[str, int]] = {}  # of the file's free axes; a session that knows them is faster

    def __init__(self, model: str | Path | None = None) -> None:
        self.path = model_path(self.name, model)
        remedy = f"give an ONNX file from `g1-inertial train --network {self.name}`"
        try:
            self._session = self._open(self.usual_sizes)
        except Exception as error:  # onnxruntime's errors have no base class of their own
            raise ModelError(f"cannot load the model {self.path} ({str(error).splitlines()[0]}); {remedy}") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        for key, value in self.contract.items():
            found, wanted = self.metadata.get(key), json.dumps(value)
            if found != wanted:
                raise ModelError(f"the model {self.path} has {key} {found}, but this release reads {wanted}; {remedy}")
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._output_names = [each.name for each in self._session.get_outputs()]
        self.reset()

    def reset(self) -> None:
        caches = self._session.get_inputs()[len(self.inputs) :]
        self._caches = [np.zeros(cache.shape, np.float32) for cache in caches]

    def _open(self, sizes: Mapping[str, int]) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        # A step is too small to share, and the default pins threads to cores that a Jetson may have switched off.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        for axis, size in sizes.items():
            options.add_free_dimension_override_by_name(axis, size)
        return onnxruntime.InferenceSession(str(self.path), options, ["CPUExecutionProvider"])

    def _run(self, *inputs: np.ndarray, session: onnxruntime.InferenceSession | None = None) -> list[np.ndarray]:
        feed = dict(zip(self._input_names, (*inputs, *self._caches)))
        results = (session or self._session).run(self._output_names, feed)
        outputs = len(results) - len(self._caches)
        self._caches = results[outputs:]
        return results[:outputs]
