"""Probability measures as clouds of points and as densities on a grid."""

from .clouds import best_matching, geodesic, paired_distance, wasserstein
from .grids import Density, Grid

__all__ = ["Density", "Grid", "best_matching", "geodesic", "paired_distance", "wasserstein"]
