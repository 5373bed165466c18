"""The network as a self-describing ONNX file, and back again for fine-tuning."""

from __future__ import annotations

import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any, Sequence

import onnx
import torch
from torch import Tensor, nn

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.captions import Vocabulary
from g1_inertial_encoder.core.encoder.model import MODEL_CONTRACT, READING_OUTPUTS, TOKEN_AXIS, TOKEN_INPUTS, Encoder
from g1_inertial_encoder.core.encoder.onnx_file import OnnxNetwork
from g1_inertial_encoder.core.encoder.tokenizer import KNOTS
from g1_inertial_encoder.core.encoder.transport import CHANNELS
from g1_inertial_encoder.core.files import write_whole
from g1_inertial_encoder.training.network.encoder import Architecture, Network

_OPSET = 17  # onnxruntime 1.19, the newest for the G1's own Python, reads it


class _Step(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        encoded = self.network(*inputs[: len(TOKEN_INPUTS)], inputs[len(TOKEN_INPUTS) :])
        return (
            *encoded.stages[-1],
            encoded.velocities[-1][:, :, -1],
            encoded.embedding,
            encoded.features,
            *encoded.caches,
        )


def export(network: Network, path: Path, vocabulary: Vocabulary | None, training: dict[str, Any]) -> None:
    step = _Step(network).cpu().eval()
    shapes = (KNOTS, 3, len(CHANNELS), len(SITES)), (3, 3), (len(SITES),), (2,), ()
    with torch.no_grad():
        caches = network(*[torch.ones(1, 64, *shape) for shape in shapes]).caches
    inputs = {name: torch.ones(1, 2, *shape) for name, shape in zip(TOKEN_INPUTS, shapes)}
    metadata = as_json(
        {**MODEL_CONTRACT, "token_axis": TOKEN_AXIS, "architecture": asdict(network.architecture), "training": training}
    )
    texts = {"vocabulary": vocabulary.to_json()} if vocabulary else {}
    tokens = {name: {1: TOKEN_AXIS} for name in (*TOKEN_INPUTS, *READING_OUTPUTS)}
    write_onnx(step, inputs, READING_OUTPUTS, caches, {**metadata, **texts}, path, tokens)


def export_recurrent(
    network: nn.Module, kind: type[OnnxNetwork], inputs: Sequence[Tensor], folder: Path, training: dict[str, Any]
) -> None:
    """A network with one output, through whose file any number of frames can go at once."""
    with torch.no_grad():
        _, *caches = network.cpu()(*inputs)
    frames = {name: {1: "frames"} for name in (*kind.inputs, kind.name)}
    metadata, path = as_json({**kind.contract, "training": training}), folder / f"{kind.name}.onnx"
    write_onnx(network, dict(zip(kind.inputs, inputs)), [kind.name], caches, metadata, path, frames)


def as_json(metadata: dict[str, Any]) -> dict[str, str]:
    return {key: json.dumps(value) for key, value in metadata.items()}


def write_onnx(
    module: nn.Module,
    inputs: dict[str, Tensor],
    outputs: Sequence[str],
    caches: Sequence[Tensor],
    metadata: dict[str, str],
    path: Path,
    dynamic_axes: dict[str, dict[int, str]] | None = None,
) -> None:
    """The module takes the caches after its inputs, and gives the next ones after its outputs."""
    names = [f"cache_{index}" for index in range(len(caches))]
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns of each shape that it fixes
        torch.onnx.export(
            module,
            (*inputs.values(), *caches),
            buffer,  # type: ignore[arg-type]
            input_names=[*inputs, *names],
            output_names=[*outputs, *(f"next_{name}" for name in names)],
            opset_version=_OPSET,
            do_constant_folding=False,  # keeps the weights under their own names, for `load`
            dynamic_axes=dynamic_axes,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(model, metadata)
    write_whole(path, model.SerializeToString())


def load(path: Path) -> tuple[Network, Vocabulary | None]:
    metadata = Encoder(path).metadata
    network = Network(Architecture(**json.loads(metadata["architecture"])))
    graph = onnx.load(path).graph
    stored = {weight.name: torch.tensor(onnx.numpy_helper.to_array(weight)) for weight in graph.initializer}
    # The exporter stores equal weights once, and names the others as copies.
    stored.update(
        {n.output[0]: stored[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in stored}
    )
    network.load_state_dict({name: stored[f"network.{name}"] for name in network.state_dict()})
    return network, Vocabulary.from_json(metadata["vocabulary"]) if "vocabulary" in metadata else None
