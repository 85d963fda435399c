"""What a change to the network or the land does to each station's riders."""
