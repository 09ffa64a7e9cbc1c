"""Time and memory through every interface, beside other trackers. See docs/performance.md."""
