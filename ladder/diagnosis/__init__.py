"""From a run's results to their likeliest causes. It reads no model and runs no simulator."""
