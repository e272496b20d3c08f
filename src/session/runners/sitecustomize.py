"""Puts our plugin within pytest's reach, and leaves every other Python program as it would be.

PYTEST_PLUGINS would crash a pytest whose PYTHONPATH a script has replaced, and a plugin that was always on the path
would show in `pip freeze`.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

HERE = os.path.dirname(__file__)


class PytestWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest":
            sys.path.append(os.path.join(HERE, "plugin"))


sys.meta_path.insert(0, PytestWatcher())
sys.path[:] = [folder for folder in sys.path if folder != HERE]

shadowed = PathFinder.find_spec("sitecustomize")
if shadowed and shadowed.loader:
    sys.modules["sitecustomize"] = module_from_spec(shadowed)
    shadowed.loader.exec_module(sys.modules["sitecustomize"])
