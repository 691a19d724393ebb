"""Turns any input into one `Change`. The only code that talks to git."""
