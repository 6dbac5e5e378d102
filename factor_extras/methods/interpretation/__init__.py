"""Tests that relate a fitted model to known features of items, and to groups of users."""
