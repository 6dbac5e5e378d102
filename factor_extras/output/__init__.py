"""A page's record as JSON, HTML, SVG and a saved folder."""
