"""Runs the steps and emits typed events, whose fold is a `Report`."""
