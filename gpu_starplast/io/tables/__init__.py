"""From bytes to a table of cells: delimited text, workbooks, Parquet and frames."""
