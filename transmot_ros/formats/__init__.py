"""Recordings on disk: MOTChallenge folders and bags."""
