"""The network's input: which pairs it is asked about, their graphs, and the columns of each node and pair."""
