"""Mathematics beyond the lecture. Nothing here prints, translates or takes a page."""
