"""The tabletop: a pusher and a few objects that slide on a walled table."""
