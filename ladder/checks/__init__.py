"""The `check` commands, which find mistakes before they cost a run."""
