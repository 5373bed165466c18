"""What the trunk is shown of a token, and which sites are then present. All but "all" are ablations."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from g1_inertial_encoder.core.encoder.transport import AXES, RATE, RELATIVE_POSITION

_PARENTS = [0, 0, 0, 2, 0, 4, 5, 0, 7, 0, 9, 10]  # of each site, the next one towards the pelvis


def _pelvis(token: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    is_pelvis = torch.arange(len(_PARENTS), device=token.device) == 0
    return token * is_pelvis, present * is_pelvis


def _imus(token: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Each site's rate and force on its own axes, as a real IMU would give them."""
    return functional.pad(_on_axes(token[..., AXES, :], token[..., RATE:, :]), (0, 0, RATE, 0)), present


def _joints(token: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The pelvis IMU, and for joint angles, which people lack, each other site's rotation from its parent."""
    turns = _on_axes(token[..., AXES, :][..., _PARENTS], token[..., AXES, :])
    turns = functional.pad(turns, (0, 0, 0, token.shape[-2] - RELATIVE_POSITION))
    return torch.cat([_imus(token[..., :1], present)[0], turns[..., 1:]], dim=-1), present


def _on_axes(axes: Tensor, vectors: Tensor) -> Tensor:
    return (axes[..., None, :] * vectors[..., None, :, :]).sum(-4)


VIEWS = {"all": lambda token, present: (token, present), "pelvis": _pelvis, "imus": _imus, "joints": _joints}
