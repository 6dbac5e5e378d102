"""Logistic regression on comparisons, with cluster-robust errors: leaderboards and reward models."""
