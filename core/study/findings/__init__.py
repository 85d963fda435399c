"""What a study says of each variable, in the order of the evidence."""
