"""Simulated scenes with labels and a faulty detector, for training, tests and the demo."""

from transmot_ros.training.simulator.calibration import CALIBRATIONS, recalibrate
from transmot_ros.training.simulator.camera import MOUNTS
from transmot_ros.training.simulator.rendering import render
from transmot_ros.training.simulator.scene import KINDS, Scene, demo_scene, simulate

__all__ = ["CALIBRATIONS", "KINDS", "MOUNTS", "Scene", "demo_scene", "recalibrate", "render", "simulate"]
