"""Everything that goes beyond the lecture."""
