"""Telling objects apart by their appearance."""
