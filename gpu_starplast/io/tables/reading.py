"""The tables in any file: Parquet, a workbook or delimited text, packed or not."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.io.tables.delimited import read_delimited
from gpu_starplast.io.tables.file import PARQUET_START, WORKBOOK_STARTS, File, reading
from gpu_starplast.io.tables.not_tables import refuse_other_formats
from gpu_starplast.io.tables.table import FileOptions, RawTable, unique_names
from gpu_starplast.io.tables.workbooks import read_sheets

_THREADED_CELLS = 1_000_000  # below this, handing columns to threads costs more than it saves


def read_tables(file: File, options: FileOptions) -> list[RawTable]:
    """One table, or one for each sheet of a workbook unless the options name one."""
    with reading(file.path):
        start = file.start(4)
        if start in WORKBOOK_STARTS:
            _refuse_keys(file, options, "a workbook", "separator")
            tables = read_sheets(file, options)
        elif start == PARQUET_START:
            keys = ("sheet", "skip_rows", "header", "separator", "decimal")
            _refuse_keys(file, options, "Parquet", *keys)
            tables = [_read_parquet(file)]
        else:
            _refuse_keys(file, options, "not a workbook", "sheet")
            refuse_other_formats(file)
            tables = [read_delimited(file, options)]
        return [table.without_row_numbers(options.gene_columns()) for table in tables]


def _refuse_keys(file: File, options: FileOptions, kind: str, *keys: str) -> None:
    for key in keys:
        if getattr(options, key) is not None:
            raise InputError(f"{file.path.name} is {kind}, so it takes no {key}. Remove that key.")


def read_table(path: Path) -> RawTable:
    """The table in a file; of a workbook, the sheet with most rows."""
    return max(read_tables(File(path), FileOptions()), key=len)


def _read_parquet(file: File) -> RawTable:
    origin = file.path.name
    with file.seekable() as stream:
        about = pq.read_metadata(stream)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.ROWS.check(about.num_rows, origin)
        limits.CELLS.check(about.num_rows * about.num_columns, origin)
        limits.BYTES.check(sum(group.total_byte_size for group in groups), origin)
        # Text stays dictionary-encoded, so that each gene's name is looked up once.
        schema = map(about.schema.column, range(about.num_columns))
        texts = [column.path for column in schema if column.physical_type == "BYTE_ARRAY"]
        reader = pq.ParquetFile(stream, metadata=about, read_dictionary=texts, pre_buffer=False)
        cells = reader.read(use_threads=about.num_rows * about.num_columns > _THREADED_CELLS)
    return typed_table(cells, origin)


def typed_table(cells: pa.Table, origin: str) -> RawTable:
    """A table whose columns have names and types already."""
    nested = [each.name for each in cells.schema if pa.types.is_nested(each.type)]
    cells = cells.drop_columns(nested) if nested else cells
    if not cells.num_columns:
        raise InputError(f"{origin} is empty.")
    names = unique_names(cells.column_names)
    table = RawTable(origin, cells if names == cells.column_names else cells.rename_columns(names))
    if nested:
        table.note(f"columns of lists left out: {len(nested):,}, such as {nested[0]}.")
    return table
