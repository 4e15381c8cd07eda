"""Running a suite: decode, tune, fit, calibrate and score."""
