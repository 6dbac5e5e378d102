"""Ideal point models of votes and of Community Notes ratings."""
