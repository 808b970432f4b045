"""Show a stored example as one animation, with a caption that says what its panels are."""
