"""Tables of layouts, keywords and limits."""
