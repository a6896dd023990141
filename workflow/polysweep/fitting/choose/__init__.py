"""Which degree, which λ and which rows."""
