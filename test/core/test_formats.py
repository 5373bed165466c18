"""What users stored with an earlier release still opens. The files in data/format1 are never made again."""

from pathlib import Path

import numpy as np
from estimating import estimate
from gait import gait

STORED = Path(__file__).parents[1] / "data" / "format1"


def test_an_encoder_of_format_1_runs_beside_the_shipped_stance_and_contact_networks():
    captions = []
    states = estimate(gait().samples()[:600], model=STORED / "encoder.onnx", on_caption=captions.append)
    assert len(states) > 290 and np.isfinite(states.velocity).all()
    assert [caption.text for caption in captions] == ["moving"]
