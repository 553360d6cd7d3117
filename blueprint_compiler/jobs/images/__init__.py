"""Container images without Docker: a folder becomes one layer on a base image, and is pushed to a registry."""
