"""What images add to boxes: appearance, camera motion, depth and pictures."""
