"""Composes validated studies from design files and overrides."""

from marketsim.experiments.design.conf_files import GROUPS, ConfFiles
from marketsim.experiments.design.loading import load_studies
from marketsim.experiments.design.showing import composed_yaml, print_info

__all__ = ["GROUPS", "ConfFiles", "composed_yaml", "load_studies", "print_info"]
