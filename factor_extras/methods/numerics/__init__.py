"""Distributions, linear algebra and Newton's method for many parameters."""
