"""The network's shape, as stored in a weights file, and the two presets."""

from dataclasses import dataclass

from transmot_ros.model.graphs import PAPER_COLUMNS

KIND = "association"


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are the `default` preset."""

    width: int = 32  # D
    heads: int = 2
    hops: int = 1  # how far the Chebyshev convolution reaches
    relative_inputs: bool = True  # our geometry and cues; otherwise the paper's normalised coordinates
    visual_nodes: bool = False  # whether nodes carry the visual feature itself, besides likeness
    spatial: bool = True
    temporal: bool = True
    rival_rounds: int = 2
    paper_objective: bool = False  # eq. 4 alone and the paper's cascade; otherwise presence and trust too
    slot_periods: tuple[float, ...] = (0.0, 0.1, 0.3, 0.9)  # seconds; see `tracklets.remember`

    @property
    def paper_columns(self) -> int:
        """How many columns a node has beyond the relative ones."""
        return PAPER_COLUMNS if self.visual_nodes or not self.relative_inputs else 0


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
    ),
}
