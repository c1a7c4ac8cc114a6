"""Change sets, and the transaction that applies them."""
