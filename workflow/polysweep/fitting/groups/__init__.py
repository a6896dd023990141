"""Many curves at once: each group of rows gets the model that it would get alone."""
