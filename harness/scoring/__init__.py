"""From scores to figures: calibration, metrics, intervals and paired tests."""
