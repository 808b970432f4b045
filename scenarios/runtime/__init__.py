"""What a long job needs: workers, safe files, progress, room and provenance."""
