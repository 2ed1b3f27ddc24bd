"""The recipes of the generating methods. They are made for a GPU; a CPU runs them on a few pictures."""
