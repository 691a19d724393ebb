"""Which tests a change puts at risk, and why."""
