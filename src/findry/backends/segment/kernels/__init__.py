"""The hot loops, in Cython. Each checks a stored number before it uses it as an offset."""
