"""Running tasks: the cache, worker processes and Dask."""
