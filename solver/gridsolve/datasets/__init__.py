"""Parquet datasets, the catalog that lists them, and downloads."""
