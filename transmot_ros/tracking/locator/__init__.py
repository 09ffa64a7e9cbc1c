"""Positions in 3D for tracks in an image."""

from transmot_ros.tracking.locator.filter import Locations, Locator

__all__ = ["Locations", "Locator"]
