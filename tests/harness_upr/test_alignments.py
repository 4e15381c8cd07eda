import numpy as np

from harness_upr.alignments import state_classes


def test_a_phones_states_share_its_frames():
    assert state_classes(np.array([[2, 0, 3], [0, 3, 9]])).tolist() == [6, 7, 8, 0, 0, 1, 1, 2, 2]
