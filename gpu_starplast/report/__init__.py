"""Tables, plots, the HTML page and exports."""
