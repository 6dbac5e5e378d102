"""The sections that several reports share."""
