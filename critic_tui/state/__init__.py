"""What users cannot rebuild: dismissals, rounds of review, and how predictions turned out."""
