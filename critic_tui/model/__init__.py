"""The only way out to a model: masking, cache, budget, retries and read-only tools."""
