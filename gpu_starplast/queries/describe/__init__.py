"""What is known of one gene, and what its neighbours suggest."""
