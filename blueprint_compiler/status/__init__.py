"""The reports on a running cluster that join doctor's view of it with its jobs: `status` and `job inspect`."""
