"""The values that a problem gives, each with its symbol and as it is typed."""
