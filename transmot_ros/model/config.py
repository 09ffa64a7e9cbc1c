"""The network's shape, as stored in a weights file, and the two presets."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from transmot_ros.model import format_1
from transmot_ros.runtime.weights import Weights

KIND = "association"


class Columns(NamedTuple):
    """The names of a box's numbers, and of the columns that the network reads in each of the arrays of `Graphs`."""

    box: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    pairs: tuple[str, ...] = ()
    histories: tuple[str, ...] = ()


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are the `default` preset. docs/method.md has the ablations behind them."""

    width: int = 32  # D
    heads: int = 2
    hops: int = 1  # how far the Chebyshev convolution reaches
    relative_inputs: bool = True  # our columns; otherwise the paper's normalised coordinates
    visual_nodes: bool = False  # whether nodes carry the embedding itself, besides its similarity
    spatial: bool = True
    temporal: bool = True
    rival_rounds: int = 2  # of `RowColumnPooling`
    paper_objective: bool = False  # eq. 4 alone, which teaches neither `predicted_iou` nor `box_gain`
    slot_periods: tuple[float, ...] = (0.0, 0.1, 0.3, 0.9)  # seconds; see `tracking/history.py`
    columns: Columns = field(default_factory=Columns)  # `schema.with_columns` chooses them for a new network
    default_settings: dict[str, Any] = field(default_factory=dict, hash=False)  # for the settings that a user leaves

    @classmethod
    def of(cls, weights: Weights) -> "ModelConfig":
        """The configuration in a weights file of any version."""
        stored = format_1.migrate(weights.config) if weights.version == 1 else weights.config
        columns = Columns(**{kind: tuple(names) for kind, names in stored["columns"].items()})
        return replace(cls(**stored), columns=columns, slot_periods=tuple(stored["slot_periods"]))

    def stored(self) -> dict[str, Any]:
        """As a weights file holds it."""
        return asdict(self) | {"columns": self.columns._asdict()}


PRESETS = {
    "default": ModelConfig(),
    "paper": ModelConfig(
        width=1024,
        heads=8,
        hops=2,
        relative_inputs=False,
        visual_nodes=True,
        rival_rounds=0,
        paper_objective=True,
        slot_periods=(0.0, 0.0, 0.0, 0.0),
        default_settings={"camera_motion": False, "rival_margin": 0.0},  # The paper's cascade has neither.
    ),
}
