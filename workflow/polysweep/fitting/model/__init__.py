"""One fitted polynomial, and what can be asked of it. Using one needs no compiled code."""
