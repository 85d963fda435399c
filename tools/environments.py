"""Private conda-forge environments, installed on first use into the user's cache folder."""

from __future__ import annotations

import asyncio
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("STATIONLENS_CACHE") or Path.home() / ".cache" / "stationlens")
RATTLER = "py-rattler>=0.15,<1"

# Without the sqlite bound the solver may take an old build that breaks GDAL.
LIBRARIES = (
    "sqlite >=3.46", "scipy", "shapely >=2", "pyproj", "matplotlib-base", "jinja2",
    "threadpoolctl", "openpyxl", "libpysal", "esda", "mgwr", "spreg", "pyarrow",
    "pytest", "pytest-xdist", "hypothesis", "statsmodels", "geopandas", "pyogrio", "pip",
)  # fmt: skip


@dataclass(frozen=True)
class Environment:
    """A named set of conda-forge packages, and PyPI packages to put on top of them."""

    name: str
    conda: tuple[str, ...]
    pypi: tuple[str, ...] = ()
    platform: str | None = None
    """Conda's name for it, if it is not this machine's."""

    @property
    def prefix(self) -> Path:
        return CACHE / self.name

    def install(self) -> Path:
        """Bring the folder up to date with the package lists, and return it."""
        stamp = self.prefix / "stationlens-packages.txt"
        wanted = "\n".join(self.conda + self.pypi)
        with _alone(self.name):
            if not stamp.exists() or stamp.read_text() != wanted:
                print(f"Installing into {self.prefix}; this happens once.", file=sys.stderr)
                asyncio.run(self._install_conda())
                self.complete()
                stamp.write_text(wanted)
        return self.prefix

    def complete(self) -> None:
        """Add what does not come from conda-forge."""
        if self.pypi:
            pip_install(str(self.prefix / "bin" / "python"), *self.pypi)

    async def _install_conda(self) -> None:
        folder = CACHE / f"installer-{sys.implementation.cache_tag}"
        with _alone("installer"):
            if not (folder / "rattler").exists():
                pip_install(sys.executable, "--target", str(folder), RATTLER)
        sys.path.insert(0, str(folder))
        rattler = importlib.import_module("rattler")
        records = await rattler.solve(
            ["conda-forge"],
            list(self.conda),
            gateway=rattler.Gateway(cache_dir=CACHE / "index"),
            platforms=self.platform and [self.platform, "noarch"],
            virtual_packages=[] if self.platform else rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            target_prefix=self.prefix,
            cache_dir=CACHE / "packages",
            platform=self.platform and rattler.Platform(self.platform),
            execute_link_scripts=not self.platform,
            show_progress=sys.stderr.isatty(),
        )


@contextmanager
def _alone(name: str) -> Iterator[None]:
    import fcntl  # Windows has none, and builds the zip without an environment

    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def pip_install(python: str, *arguments: str) -> None:
    quiet = {**os.environ, "PIP_ROOT_USER_ACTION": "ignore"}
    subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True, env=quiet)


CURRENT = Environment(
    "qgis-3.44",
    (
        "qgis 3.44.*",
        "python 3.12.*",
        "numpy >=2",
        "pandas",
        *LIBRARIES,
        "ruff 0.16.*",
        "mypy 1.20.*",
    ),
)
OLDEST = Environment("qgis-3.40", ("qgis 3.40.*", "numpy 1.26.*", "pandas 2.*", *LIBRARIES))
GWR_PEERS = Environment(
    "gwr-peers",
    ("python 3.12.*", "pip"),
    ("mgwr==2.2.1", "fastgwr==0.2.9", "mpich", "pygwrx==0.1.2", "pygwmodel==0.0.1"),
)
SEM_PEERS = Environment("sem-peers", ("jags", "r-rjags", "r-lavaan", "r-jsonlite"))
SVC_PEERS = Environment("svc-peers", ("python 3.12.*", "pip", "r-mgcv"), ("gpboost>=1.6,<2",))
TAP_PEERS = Environment("tap-peers", ("python 3.12.*", "pip"), ("duckdb>=1.1,<2",))
SCANNERS = Environment("scanners", ("python 3.12.*", "pip"), ("bandit", "detect-secrets"))
