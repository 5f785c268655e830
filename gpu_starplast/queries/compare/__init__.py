"""What differs between two spaces, and whether another seed could have done it."""
