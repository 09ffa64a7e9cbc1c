"""How trained networks are stored and run, and how per-frame kernels are compiled."""
