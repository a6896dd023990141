"""From rows to the weights of every (M, λ), each right to 9 digits or refused."""
