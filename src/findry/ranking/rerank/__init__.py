"""Stages that reorder the first documents."""
