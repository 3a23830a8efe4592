"""Spread work over threads, processes or a Dask cluster."""
