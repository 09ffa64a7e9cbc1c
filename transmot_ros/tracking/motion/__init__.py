"""Where boxes will be: Kalman filters, and compensation for the camera's motion."""
