"""Reports as text and data. They show, and decide nothing."""
