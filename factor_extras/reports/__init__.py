"""A module for each script's report on a person's file, and the sections that they share."""
