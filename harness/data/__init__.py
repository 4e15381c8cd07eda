"""The plain values that stages exchange, and their fingerprints. It imports nothing else of the core."""
