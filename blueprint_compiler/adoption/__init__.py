"""Moves a deployment that gcluster made onto bpc's modules, by writing its state anew."""
