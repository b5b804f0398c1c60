"""Each way to install, into an environment of its own. ccache, where present, spares the later builds."""

import os
import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import voxkern as vk
from support import COMMAND, ROOT, run

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation")
# The same relative paths in every checkout, which is what ccache needs.
SETTINGS = ("--config-settings", "build-dir=build")

# The project of each library that a wheel bundles.
PROJECTS = {
    "libnifti2": "nifti_clib",
    "libznz": "nifti_clib",
    "libpng16": "libpng",
    "libprotobuf-c": "protobuf-c",
}

PROGRAM = """
import importlib.metadata, numpy as np, voxkern as vk
x = vk.tile(np.float32(1), (1, 3, 3, 3, 2))
y = vk.conv3d(x, np.ones((3, 3, 3, 2, 1), "f4"), device="reference")
print(y.item(), importlib.metadata.version("voxkern"), vk.__file__)
"""


@pytest.fixture(scope="module", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        if shutil.which("ccache"):
            patch.setenv("CMAKE_C_COMPILER_LAUNCHER", "ccache")
            patch.setenv("CCACHE_DIR", os.environ.get("CCACHE_DIR") or str(tmp_path_factory.mktemp("ccache")))
            patch.setenv("CCACHE_BASEDIR", os.environ.get("CCACHE_BASEDIR", os.sep))
        yield


@pytest.fixture
def checkout(tmp_path):
    """The working tree, as a repository of its own."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path / "checkout"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    git = (
        "git",
        "-C",
        folder,
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@localhost",
        "-c",
        "commit.gpgSign=no",
    )
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        run(*git, *step)
    return folder


def from_folder(checkout):
    return checkout


def from_git(checkout):
    return f"git+{checkout.as_uri()}"


def from_wheel(checkout):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, *SETTINGS, "--wheel-dir", checkout / "dist", checkout)
    (wheel,) = (checkout / "dist").glob("voxkern-*-py3-none-*.whl")
    return wheel


@pytest.mark.parametrize("requirement", [from_folder, from_git, from_wheel])
def test_install(requirement, checkout, tmp_path):
    prefix = tmp_path / "environment"
    venv.create(prefix, symlinks=True)
    (packages,) = prefix.glob("lib/python*/site-packages")
    # pip, NumPy and the build backend come from the environment that runs the tests.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    run(prefix / "bin/python", "-m", "pip", "install", *OFFLINE, *SETTINGS, requirement(checkout))
    shutil.rmtree(checkout)

    package = packages / "voxkern"
    printed = run(prefix / "bin/python", "-c", PROGRAM, cwd=tmp_path)
    assert printed == f"54.0 {vk.__version__} {package / '__init__.py'}\n"
    assert (package / "py.typed").exists()
    assert "reference" in run(prefix / "bin/voxkern", "devices", cwd=tmp_path)
    assert subprocess.run([prefix / "bin/voxkern", "unheard-of"], capture_output=True).returncode == 2

    run(ROOT / "tests/install/segment.sh", prefix / "bin/voxkern", COMMAND)

    (licenses,) = packages.glob("voxkern-*.dist-info/licenses/third_party/licenses")
    bundled = {path.name.split(".")[0] for path in package.glob("lib*.so*")} - {"libvoxkern", "libvoxkern_io"}
    assert {PROJECTS[name] for name in bundled} | {"xxhash"} <= {path.stem for path in licenses.iterdir()}

    for binary in ("voxkern", "libvoxkern.so.0", "libvoxkern_io.so.0"):
        loaded = map(Path, re.findall(r"=> (/\S+)", run("ldd", package / binary)))
        from_system = {path.name.split(".")[0] for path in loaded if path.parent != package}
        assert from_system <= {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt", "libz"}
