"""The rows that need no ROS. Times are CPU times."""

from __future__ import annotations

import math
import re
import resource
import subprocess
import sys
import time
import warnings
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Iterator

import numpy as np
import onnxruntime
from speed_data import lowstate_messages, walk, write_bag

from g1_inertial_encoder.core.body.sites import SITES
from g1_inertial_encoder.core.encoder.model import SUMMARY_TOKENS, Encoder
from g1_inertial_encoder.core.estimator import Estimator
from g1_inertial_encoder.odometry import Odometry

PEER = [sys.executable, str(Path(__file__).with_name("speed_peers.py"))]
Row = Iterator[list]


def replay() -> Row:
    with TemporaryDirectory() as folder:
        bag = write_bag(Path(folder, "bag"), 300)
        (ours, _), (theirs, _) = _replay(bag), process(*PEER, "decoder", bag)
    yield _ratio_row("`replay` of 5 min at 1 kHz, whole process", ours, theirs, "decoding with rosbags", "≤ 0.25")


def hour() -> Row:
    figures = []
    for seconds in (360, 3600):
        with TemporaryDirectory() as folder:
            figures.append(_replay(write_bag(Path(folder, "bag"), seconds)))
    (short, _), (long, memory) = figures
    yield _ratio_row("`replay` of 1 h at 1 kHz", long, short, "6 min of it", "about 10")
    yield ["Its peak memory", f"{memory:.0f} MB", "", "", "≤ 500 MB"]


def estimator() -> Row:
    from peer_gtsam import contacts_from_reference, run_gtsam

    recording = walk(0, 48, 500)
    down, ours = contacts_from_reference(recording), Estimator(recording.body)
    times = cpu(lambda: (ours.restart(), ours.update(recording.samples))), cpu(lambda: run_gtsam(recording, down))
    yield _ratio_row("The estimator on arrays, 48 s at 500 Hz", *times, "GTSAM's EKF, contacts given", "≤ 0.5")


def step() -> Row:
    odometry, seconds = Odometry(rate=math.inf), []
    for _, arrival, message in lowstate_messages(30):
        started = time.perf_counter()
        odometry.step(message, arrival)
        seconds.append(time.perf_counter() - started)
    median, slow = 1e6 * np.percentile(seconds[2000:], [50, 99.8])
    peer = f"{median:.0f} µs, its own median"
    yield ["`step` at 1 kHz, 99.8th percentile", f"{slow:.0f} µs", peer, f"{slow / median:.1f}", "≤ 6"]


def encoder() -> Row:
    """Our steps are those of a real run. The peer is the paper's trunk alone, without its tokenizer and heads."""
    recording, step, steps = walk(0, 24, 500), Encoder.read, []

    def timed(*arguments: object, **options: object) -> object:
        started, reading = time.process_time(), step(*arguments, **options)
        steps.append(time.process_time() - started)
        return reading

    Encoder.read = timed
    estimator = Estimator(recording.body)
    for start in range(0, len(recording.samples), 50):  # a block with several tokens would have them read at once
        estimator.update(recording.samples[start : start + 50])
    Encoder.read = step
    ours, theirs = np.mean(steps), cpu(_paper_trunk())
    peer = f"{theirs * 1000:.0f} ms, the paper's trunk on 4 s"
    yield ["One encoder step", f"{ours * 1000:.2f} ms", peer, f"{ours / theirs:.4f}", ""]


def usage() -> Row:
    seconds = min(process(sys.executable, "-m", "g1_inertial_encoder", "--help")[0] for _ in range(5))
    yield ["`--help`", f"{seconds:.2f} s", "", "", "≤ 0.2 s"]


def cpu(work: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def process(*command: object) -> tuple[float, str]:
    """The CPU time and the output of a whole process."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if ended.returncode:
        sys.exit(ended.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, ended.stdout


def _replay(bag: Path) -> tuple[float, float]:
    seconds, shown = process(*PEER, "command", "replay", bag, "--out", bag.with_name("out"))
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", shown)[0]) / 1024


def _paper_trunk() -> Callable[[], object]:
    """Six blocks of width 768 that attend within a site and across all sites in turn, untrained, on one thread."""
    import torch

    class Trunk(torch.nn.ModuleList):
        def forward(self, tokens: torch.Tensor) -> torch.Tensor:
            for index, block in enumerate(self):
                tokens = block(tokens.reshape(1 if index % 2 else len(SITES), -1, 768))
            return tokens

    trunk = Trunk(torch.nn.TransformerEncoderLayer(768, 12, 3072, 0.0, "gelu", batch_first=True) for _ in range(6))
    tokens, file, options = torch.randn(len(SITES), SUMMARY_TOKENS, 768), BytesIO(), onnxruntime.SessionOptions()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(trunk, (tokens,), file, input_names=["tokens"], dynamo=False)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda: session.run(None, {"tokens": tokens.numpy()})


def _ratio_row(what: str, ours: float, theirs: float, peer: str, target: str) -> list[str]:
    return [what, f"{ours:.3g} s", f"{theirs:.3g} s, {peer}", f"{ours / theirs:.2f}", target]
