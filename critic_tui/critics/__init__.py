"""Evidence, the per-test critics with their second look, and the refuting reviewer."""
