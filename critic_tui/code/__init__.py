"""What the source says: definitions, mentions and tests, found without running it."""
