"""Set up, run and check StationLens with nothing installed but Python.

demo              run the main job on the example city
test [ARGUMENTS]  run the tests; arguments go to pytest
lint              check style with ruff
types             check types with mypy
package           build the plugin's zip in dist/
scan              run the plugin repository's security scans on the zip
reference         write docs/algorithms.md from the algorithms' help
screenshots       retake the pictures in docs/images/; needs Xvfb
run COMMAND...    run any command in the private QGIS, such as qgis_process or python
env NAME          install an environment and print its folder

Put --oldest first to use QGIS 3.40 with numpy 1.26.
Put --windows before test to run what needs no QGIS in Windows Python, under Wine.
"""

from __future__ import annotations

import sys

import environments
import package as packaging
import scans
import windows
from environments import Environment
from sandbox import CHECKOUT, plugin_folder, run


def demo(environment: Environment) -> int:
    return run(environment, "python", str(CHECKOUT / "tools" / "demo.py"), str(CHECKOUT / "demo"))


def test(environment: Environment, *arguments: str) -> int:
    return run(environment, "pytest", *(arguments or ("-n", "auto")), cwd=CHECKOUT)


def lint(environment: Environment, *paths: str) -> int:
    checks = [("check",), ("format", "--check")]
    return max(run(environment, "ruff", *check, *paths, cwd=CHECKOUT) for check in checks)


def types(environment: Environment) -> int:
    mypy = ("mypy", "--config-file", str(CHECKOUT / "pyproject.toml"))
    folder = plugin_folder()
    scripts = ("--cache-dir", str(folder / ".mypy_cache_tools"), "--follow-imports=silent")
    return max(
        run(environment, *mypy, "-p", "stationlens", cwd=folder),
        run(environment, *mypy, "--explicit-package-bases", *scripts, ".", cwd=CHECKOUT / "tools"),
    )


def package(_: Environment) -> int:
    return packaging.main()


def scan(_: Environment) -> int:
    return scans.main()


def reference(environment: Environment) -> int:
    return run(environment, "python", str(CHECKOUT / "tools" / "reference.py"))


def screenshots(environment: Environment) -> int:
    player, scene = (str(CHECKOUT / "tools" / name) for name in ("desktop.py", "screenshots.py"))
    return run(environment, "python", player, scene)


def env(_: Environment, name: str) -> int:
    known = {e.name: e for e in vars(environments).values() if isinstance(e, Environment)}
    if name not in known:
        sys.exit(f"Choose one of: {', '.join(known)}")
    print(known[name].install())
    return 0


def main(arguments: list[str]) -> int:
    environment = environments.CURRENT
    if arguments[:1] == ["--oldest"]:
        environment, arguments = environments.OLDEST, arguments[1:]
    if arguments[:2] == ["--windows", "test"]:
        return windows.test(*arguments[2:])
    for command in (demo, test, lint, types, package, scan, reference, screenshots, run, env):
        if arguments[:1] == [command.__name__]:
            return command(environment, *arguments[1:])
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
