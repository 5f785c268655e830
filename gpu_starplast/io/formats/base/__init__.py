"""What formats are made of: their options, their results and shared steps of reading."""
