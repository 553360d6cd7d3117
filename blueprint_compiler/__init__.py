"""bpc compiles Cluster Toolkit blueprints for GKE into Terraform and a Kueue configuration."""

__version__ = "0.1.0"
