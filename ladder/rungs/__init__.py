"""The rungs, one file each, and the rules that they share."""
