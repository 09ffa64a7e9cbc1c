import numpy as np
import pytest

from transmot_ros.model.graphs import T


@pytest.fixture
def two_overlapping(bare):
    def run(preset, rate, second_from=0, second_until=None):
        """The states' stamps and the last graphs, after four seconds of two boxes whose IoU is 0.6."""
        tracked, frames = bare(preset=preset, tau_M=1), range(4 * rate)
        for frame in frames:
            count = 1 + (frame in frames[second_from:second_until])
            tracked.step(frame / rate, [[0, 0, 40, 100], [10, 0, 50, 100]][:count])
        return tracked.cascade.lifecycle.tracklets["history"]["stamp"], tracked.graphs[-1]

    return run


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_slots_reach_back_about_a_second_and_are_common_to_all(two_overlapping, rate):
    stamps = two_overlapping("default", rate, second_from=7)[0]
    assert (stamps[0] == stamps[1]).all()
    assert (np.diff(stamps[0]) < 0).all()
    assert 0.15 < stamps[0, 0] - stamps[0, -1] < 1.5


def test_the_papers_slots_are_the_last_frames(two_overlapping):
    stamps = two_overlapping("paper", 10)[0]
    np.testing.assert_allclose(stamps[0], [3.9, 3.8, 3.7, 3.6, 3.5])


def test_states_are_joined_by_their_iou_only_within_one_moment(two_overlapping):
    graphs = two_overlapping("paper", 10)[1]
    between = graphs.state_senders != graphs.state_receivers
    assert sorted(abs(graphs.state_senders - graphs.state_receivers)[between]) == [T] * 2 * T
    np.testing.assert_allclose(graphs.state_weights[between], 0.6, rtol=1e-5)

    graphs = two_overlapping("paper", 10, second_until=-8)[1]
    assert len(graphs.observed) == 3, "the lost tracklet is still in the graph"
    assert (graphs.state_senders == graphs.state_receivers).all()
