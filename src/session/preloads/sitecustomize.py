"""Runs at the start of every Python process. It installs our connection checks, and lets pytest find our plugin.

The plugin is put on the path only when pytest is imported. PYTEST_PLUGINS would crash a pytest whose PYTHONPATH a script
has replaced, and a plugin that was always on the path would show in `pip freeze`.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

import webwitness_connections

HERE = os.path.dirname(__file__)


class PytestWatcher:
    """An import finder that finds nothing, and only notices when pytest's internal package `_pytest` is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest":
            sys.path.append(os.path.join(HERE, "plugin"))


sys.meta_path.insert(0, PytestWatcher())
webwitness_connections.install()
sys.path[:] = [folder for folder in sys.path if folder != HERE]

# This file shadows any sitecustomize of the user's, so that one is run from here.
shadowed = PathFinder.find_spec("sitecustomize")
if shadowed and shadowed.loader:
    sys.modules["sitecustomize"] = module_from_spec(shadowed)
    shadowed.loader.exec_module(sys.modules["sitecustomize"])
