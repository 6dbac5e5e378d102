"""The models that are compared, one class for each kind of data, and how they are fitted."""
