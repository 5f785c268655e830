"""What a space holds, its file, and migrations from earlier formats."""
