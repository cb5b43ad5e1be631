"""Stages that find documents."""
