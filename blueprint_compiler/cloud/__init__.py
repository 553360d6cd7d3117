"""What only Google Cloud and a live cluster can tell: `preflight` before a deployment, `doctor` after it."""
