"""Errors and tests for Tversky's contrast model."""
