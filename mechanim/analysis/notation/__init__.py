"""The symbol, color and spoken name of each quantity of a problem."""
