"""Stages that change the query."""
