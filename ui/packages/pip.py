"""Running pip beside QGIS, with every package that QGIS already has pinned to its version."""

from __future__ import annotations

import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, pyqtSignal

from ...core.i18n import tr
from ...core.packages import Package
from .folder import attach, libraries, packages_folder

# One line that pip cannot parse, such as Ubuntu's version 1.1build1, would stop it.
_PIN = re.compile(r"[a-z0-9][a-z0-9-]*==\d+(\.\d+)*((a|b|rc|\.post|\.dev)\d+)*(\+[a-z0-9.]+)?")


def python_program() -> str:
    """QGIS's interpreter. On Windows and macOS ``sys.executable`` is QGIS itself, and on Linux it
    is the first Python on the PATH, which may be another."""
    versioned = "python{}.{}".format(*sys.version_info)
    prefix, beside = Path(sys.exec_prefix), Path(sys.executable).parent
    places = {
        "win32": [prefix / "python.exe", beside / "python3.exe", beside / "python.exe"],
        "darwin": [beside / "bin" / "python3", beside / "python", prefix / "bin" / versioned],
    }.get(sys.platform, [prefix / "bin" / versioned])
    return str(next(filter(Path.is_file, places), "python3"))


def pins() -> list[str]:
    """``name==version`` for each package that Python would import now."""
    versions: dict[str, str] = {}
    for found in distributions():
        name = re.sub(r"[-_.]+", "-", found.metadata["Name"] or "").lower()
        versions.setdefault(name, found.version)
    lines = sorted(filter(_PIN.fullmatch, (f"{name}=={v}" for name, v in versions.items())))
    if versions.get("numpy", "").startswith("1.") and "pyarrow" not in versions:
        # Later versions refuse to load beside numpy 1, but do not tell pip so.
        lines.append("pyarrow<26")
    return lines


def pip_command(requirements: Sequence[str], prefix: Path) -> list[str]:
    """With a prefix, pip needs no administrator, and works where the system manages Python."""
    constraints = packages_folder() / "pins.txt"
    return [
        python_program(), "-m", "pip", "install", "--prefix", str(prefix),
        "--constraint", str(constraints), "--only-binary", ":all:", "--no-warn-script-location",
        *requirements,
    ]  # fmt: skip


def manual_commands(requirements: Sequence[str]) -> str:
    """What to paste into the platform's terminal to do the same."""
    commands = [pip_command(requirements, packages_folder() / "by-hand")]
    if app := os.environ.get("FLATPAK_ID"):
        # The sandbox has pip only in its developer's runtime, and a terminal is outside it.
        inside = ["flatpak", "run", "--devel", "--command=python3", app, *commands[0][1:]]
        sdk = f'flatpak install "$(flatpak info --show-sdk {shlex.quote(app)})"'
        return f"{sdk}\n{shlex.join(inside)}"
    if find_spec("pip") is None:
        apt = ["sudo", "apt", "install", "python3-pip"]
        ensure = [python_program(), "-m", "ensurepip", "--user"]
        commands.insert(
            0, apt if python_program().startswith("/usr/bin/") and shutil.which("apt") else ensure
        )
    return "\n".join(map(_for_cmd if sys.platform == "win32" else shlex.join, commands))


def _for_cmd(command: Sequence[str]) -> str:
    """Unquoted, the > of a requirement would redirect the output."""
    return " ".join(f'"{w}"' if ">" in w else subprocess.list2cmdline([w]) for w in command)


class Installation(QObject):
    """pip, and then a trial import. The packages take effect together, or not at all."""

    said = pyqtSignal(str)
    ended = pyqtSignal(bool)

    def __init__(self, packages: Sequence[Package], parent: QObject) -> None:
        super().__init__(parent)
        self.requirements = [package.requirement for package in packages]
        self._names = [package.name for package in packages]
        self.cancelled = self._is_trial = False
        self.unsigned = False
        """Whether macOS refused a compiled package because QGIS's makers did not sign it."""
        self._draft: Path | None = None
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.readyRead.connect(self._read)
        self._process.finished.connect(self._finish)
        self._process.errorOccurred.connect(self._failed)

    def start(self) -> None:
        folder = packages_folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "pins.txt").write_text("\n".join(pins()) + "\n", encoding="utf-8")
            self._draft = folder.parent / f"pip-{uuid4().hex[:8]}"
        except OSError as error:
            self.said.emit(str(error))
            self._end(False)
            return
        command = pip_command(self.requirements, self._draft)
        self._run([*command, "--no-input", "--progress-bar", "off"], [])

    def _run(self, command: list[str], more_paths: list[str]) -> None:
        variables = QProcessEnvironment.systemEnvironment()
        # The process must see the packages that QGIS sees, and in the same order.
        paths = [*filter(os.path.isabs, sys.path), *more_paths]
        variables.insert("PYTHONPATH", os.pathsep.join(paths))
        variables.insert("PYTHONIOENCODING", "utf-8")
        variables.insert("PYTHONUNBUFFERED", "1")
        self._process.setProcessEnvironment(variables)
        self._process.setWorkingDirectory(str(packages_folder()))
        self._process.start(command[0], command[1:])

    def cancel(self) -> None:
        self.cancelled = True
        self._process.kill()
        self._process.waitForFinished(3000)

    def _read(self) -> None:
        while self._process.canReadLine():
            line = self._process.readLine().data().decode(errors="replace").rstrip()
            self.unsigned |= "different Team IDs" in line
            self.said.emit(line)

    def _failed(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self.said.emit(self._process.errorString())
            self._end(False)

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        succeeded = code == 0 and status == QProcess.ExitStatus.NormalExit
        if self.cancelled or self._draft is None or not (succeeded or self.unsigned):
            self._end(False)
        elif self._is_trial:
            self._end(self._adopt(self._draft))
        else:
            self.said.emit(tr("Checking that the packages load…"))
            self._is_trial = True
            trial = [python_program(), "-c", f"import {', '.join(self._names)}"]
            self._run(trial, libraries(self._draft))

    def _adopt(self, draft: Path) -> bool:
        """macOS judges QGIS's ``python`` and QGIS apart, so after a refusal QGIS tries itself."""
        try:
            self._draft = draft.rename(packages_folder() / draft.name)
            attach()
            for name in self._names if self.unsigned else ():
                importlib.import_module(name)
        except (OSError, ImportError) as error:
            self.said.emit(str(error))
            return False
        self._draft = None
        return True

    def _end(self, succeeded: bool) -> None:
        if self._draft:
            shutil.rmtree(self._draft, ignore_errors=True)
        self.ended.emit(succeeded)
