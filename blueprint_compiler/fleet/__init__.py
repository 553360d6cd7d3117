"""Folds known values through the modules, and builds the typed model of clusters and pools."""

from .assembly import assemble
from .model import Capacity, Cluster, Fleet, Limit, Pool, Taint
from .module import Module, Rejection, Setting

__all__ = ["Capacity", "Cluster", "Fleet", "Limit", "Module", "Pool", "Rejection", "Setting", "Taint", "assemble"]
