"""Any table file as Arrow columns."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from gpu_starplast.errors import InputError


def read_table(path: Path) -> pa.Table:
    """The columns of a Parquet or delimited file."""
    try:
        if path.suffix == ".parquet":
            return pq.ParquetFile(path, read_dictionary=None).read()
        with path.open() as file:
            first = file.readline()
        separator = next((each for each in "\t,;" if each in first), " ")
        options = csv.ReadOptions(autogenerate_column_names="gene" not in first.lower())
        return csv.read_csv(path, options, csv.ParseOptions(delimiter=separator))
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
