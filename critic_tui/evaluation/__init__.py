"""Measures a method of prediction against patches whose real test results are known."""
