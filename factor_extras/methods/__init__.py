"""The statistics behind the reports, in a folder for each subject. It prints nothing, and returns records."""
