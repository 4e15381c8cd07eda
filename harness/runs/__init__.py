"""A finished run: its results, its folder, and comparing several."""
