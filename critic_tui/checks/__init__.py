"""Facts about a change that need no model."""
