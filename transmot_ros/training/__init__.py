"""Learning weights and thresholds from labelled and simulated sequences."""
