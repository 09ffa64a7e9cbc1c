"""Seeded streams like a robot's, tracked beside ByteTrack. They share no code with the training simulator."""
