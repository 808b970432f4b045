"""What every kind of world shares. Nothing here imports a simulator."""
