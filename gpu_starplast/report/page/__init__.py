"""One HTML file that shows a space offline."""
