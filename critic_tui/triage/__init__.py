"""Judges many branches with the one engine, and puts them in order."""
