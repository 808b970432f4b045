"""Support for long jobs: workers, atomic files, progress bars, checks of memory and disk, and provenance."""
