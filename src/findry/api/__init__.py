"""What can a caller do? `Index` and `View` wire the other parts together, and hold no algorithm."""
