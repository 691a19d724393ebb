"""See which tests a change will break, without running them."""
