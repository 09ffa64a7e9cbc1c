"""Siamese training of the appearance encoder, on drawn figures and on labelled footage."""
