import numpy as np
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter

from transmot_ros.tracking.motion import kalman


def test_the_filter_equals_filterpy_over_irregular_steps():
    rng = np.random.default_rng(0)
    wander, acceleration, noise = 3.0, 40.0, 2.5
    ours, theirs = np.zeros(kalman.AXIS_COLUMNS), KalmanFilter(dim_x=2, dim_z=1)
    kalman.start(ours, 10.0, noise, 100.0)
    theirs.x, theirs.P, theirs.H = np.array([10.0, 0.0]), np.diag([noise, 100.0]), np.array([[1.0, 0.0]])
    for seconds in rng.choice([0.0, 1 / 120, 1 / 30, 0.5, 4.0], 200):
        kalman.predict(ours, seconds, wander, acceleration)
        process = Q_continuous_white_noise(2, seconds, acceleration) + np.diag([wander * seconds, 0])
        theirs.predict(F=np.array([[1, seconds], [0, 1]]), Q=process)
        if rng.random() < 0.8:
            measured = theirs.x[0] + rng.normal(0, 3)
            kalman.correct(ours, measured, noise)
            theirs.update(measured, R=noise)
        np.testing.assert_allclose(ours, [*theirs.x, *theirs.P[np.triu_indices(2)]], rtol=1e-7, atol=1e-9)
