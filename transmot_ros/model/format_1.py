"""Association weights of format version 1, which did not list their columns. Tensors and export need no change."""

from typing import Any

from transmot_ros.model.graphs import COORDINATES, UNUSED, VISUAL


def _group(name: str, columns: str) -> list[str]:
    return [f"{name}.{column}" for column in columns.split()]


_COMPARISON = "x y width height top bottom iou"
_CONTEXT = [
    *_group("placement", "aspect side_gap end_gap"),
    *_group("stream", "step newness mean_score innovation miss_rate"),
]
_STATES = [
    *_group("tracklet", "is_tentative hits hit_streak misses unseen velocity_x velocity_y innovation_x"),
    *_group("tracklet", "innovation_size mean_score occluder_iou covered hidden"),
    *_group("tracklet.steady", "x y width height"),
    "age",
    *_group("offset", "x y width height"),
    *("score", "score_rank", "covered", "hidden", "similarity", "is_newest"),
    *_CONTEXT,
]
_CANDIDATES = [
    *("score", "score_rank", "score_deficit", "score_above_mean", "score_range", "top_score"),
    *_CONTEXT,
    *("covered", "hidden", "duplicate_iou", "matched_iou", "inside_matched"),
]
_PAIRS = [
    *("is_real", "to_source", "to_sink"),
    *_group("appearance", "separability similarity log_odds"),
    *_group("prediction", _COMPARISON),
    *("left", "right", "mahalanobis_x", "mahalanobis_y", "relative_error_x", "relative_error_y"),
    *("relative_error_height", "deviation_x", "class_differs", "score_change", "is_tentative"),
    *_group("steady", _COMPARISON),
]
_HISTORIES = [*_group("state", _COMPARISON), *_group("extrapolated", "x y iou"), "speed_x", "age"]


def migrate(config: dict[str, Any]) -> dict[str, Any]:
    """A version 1 configuration as version 2 stores it."""
    relative, visual = config["relative_inputs"], config["visual_nodes"]

    def node(columns: list[str]) -> list[str]:
        # Nodes had room for every group of columns if they read either of the paper's, and ignored the unwanted ones.
        groups = [(columns, relative), (COORDINATES, not relative), (VISUAL, visual)]
        groups = groups if visual or not relative else groups[:1]
        return ["is_virtual", *(name if is_read else UNUSED for names, is_read in groups for name in names)]

    columns = {"states": node(_STATES), "candidates": node(_CANDIDATES), "pairs": _PAIRS, "histories": _HISTORIES}
    settings = {"camera_motion": False, "rival_margin": 0.0} if config["paper_objective"] else {}
    return config | {"columns": {"box": ["x1", "y1", "x2", "y2"], **columns}, "default_settings": settings}
