"""Suites: their keys, and reading and checking one."""
