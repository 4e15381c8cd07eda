"""The suites that ship with the package, as `harness.suites`."""
