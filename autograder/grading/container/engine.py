"""Build a worker's image with Docker or Podman, and the command that runs it.

Gradescope's bundle uses the same source files and requirement lists as the image.
"""

import csv
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath

from autograder.authoring.packaging import STUDENT_LIBRARIES, list_case_imports, list_requirements
from autograder.sandbox.policy import exclude_secret_paths
from autograder.sandbox.sandbox import DirectoryContents
from autograder.utils.errors import UserError
from autograder.utils.files import list_files
from autograder.utils.paths import CONSTRAINTS_PATH, GDUTILS_DIRECTORY, PACKAGE_DIRECTORY
from autograder.worker.job import GradingJob, compute_digest

_SOURCE_PATTERNS = (
    "__init__.py",
    "utils/__init__.py",
    "utils/gc_tuning.py",
    "utils/paths.py",
    "sandbox/*.py",
    "worker/*.py",
)
_LIBRARIES = (STUDENT_LIBRARIES - {"ipykernel", "jupyterlab"}) | {
    "landlockpy",
    "nbformat",
    "nh3",
    "pyseccomp",
}
_RUN_OPTIONS = (
    *("--rm", "--init", "--interactive", "--network=none"),
    "--log-driver=none",  # The engine would keep a copy of every result.
    "--security-opt=label=disable",  # SELinux would hide the mounted directories.
    "--cap-add=SYS_PTRACE",  # The worker reads the memory use of another user's processes.
)


def collect_worker_files(course_root: Path, job: GradingJob) -> dict[str, bytes]:
    """Return a worker's source files and requirement lists, by relative path.

    The lists include the libraries that the lab imports, and the course's requirements.txt.
    """
    files = {f"gdutils/{name}": path for name, path in list_files(GDUTILS_DIRECTORY).items()}
    for pattern in _SOURCE_PATTERNS:
        files |= {
            path.relative_to(PACKAGE_DIRECTORY.parent).as_posix(): path
            for path in PACKAGE_DIRECTORY.glob(pattern)
        }
    sources = [
        cell.full_source
        for template in job.templates
        for cell in template.cells
        if cell.cell_type == "code"
    ]
    sources += [
        content.decode(errors="replace")
        for name, content in job.files.items()
        if name.endswith(".py")
    ]
    sources += list_case_imports(job.case_files)
    base_requirements = list_requirements(_LIBRARIES)
    lab_requirements = [
        line for line in list_requirements(_LIBRARIES, sources) if line not in base_requirements
    ]
    requirements_path = course_root / "requirements.txt"
    # Copied as bytes, for pip to decode: PowerShell writes UTF-16.
    course_requirements = requirements_path.read_bytes() if requirements_path.is_file() else b""
    return {name: files[name].read_bytes() for name in sorted(files)} | {
        "constraints.txt": CONSTRAINTS_PATH.read_bytes(),
        "requirements.txt": "\n".join(base_requirements).encode(),
        "lab-requirements.txt": "\n".join(lab_requirements).encode(),
        "course-requirements.txt": course_requirements,
    }


def find_engine() -> str:
    """Return the path of the first of Docker and Podman that responds, or raise UserError."""
    installed_engines = list(filter(None, map(shutil.which, ("docker", "podman"))))
    for engine in installed_engines:
        if _try_command(engine, "info"):
            return engine
    advice = "Install Docker Desktop or Podman, and start it"
    if installed_engines:
        advice = f"{Path(installed_engines[0]).stem} is installed, but does not answer. Start it"
    raise UserError(
        f"Students' code has to run in a Linux container here. {advice}. Or pass --unconfined to "
        "let that code run with all your rights."
    )


def _try_command(*command: str) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def build_worker_command(
    course_root: Path, job: GradingJob, log_warning: Callable[[str], None]
) -> list[str]:
    """Return the command that runs a worker, after building its image if necessary.

    Only the paths in `c.Grading.readable` are mounted, read-only.
    """
    engine = find_engine()
    image = _ensure_image(engine, collect_worker_files(course_root, job), log_warning)
    mount_paths = sorted(exclude_secret_paths(job.policy.readable_paths, job.policy.secret_paths))
    return [engine, "run", *_RUN_OPTIONS, *map(_format_mount_option, mount_paths), image]


def adapt_job_to_container(job: GradingJob) -> GradingJob:
    """Return `job` for a container, confined by user ID since few engines support Landlock."""
    job = job.strip_local_paths()
    links = {name: get_container_path(Path(target)) for name, target in job.links.items()}
    return replace(job, policy=replace(job.policy, confinement="user"), links=links)


def get_container_path(path: PurePath) -> str:
    """Return the mount point of `path`, which differs only on Windows: C:/data is /C/data."""
    drive = path.drive.replace("\\", "/").strip(":/")
    return str(PurePosixPath("/", drive, *path.parts[1:]))


def _format_mount_option(path: Path) -> str:
    """Return the --mount option for `path`. The engine parses it as CSV, so commas are quoted."""
    buffer = io.StringIO()
    fields = ["type=bind", f"source={path}", f"target={get_container_path(path)}", "readonly"]
    csv.writer(buffer, lineterminator="").writerow(fields)
    return f"--mount={buffer.getvalue()}"


def _ensure_image(engine: str, files: dict[str, bytes], log_warning: Callable[[str], None]) -> str:
    """Return the image's tag, building it if missing. The tag is a digest of its content."""
    files = files | {"Dockerfile": Path(__file__).with_name("Dockerfile").read_bytes()}
    python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    image = f"localhost/gdlabs:{python_version}-{compute_digest(files)[:12]}"
    if _try_command(engine, "image", "inspect", image):
        return image
    log_warning("Building the container. This needs the internet, and can take a few minutes.")
    with tempfile.TemporaryDirectory() as directory:
        DirectoryContents(files).write_to(Path(directory))
        process = subprocess.run(
            [engine, "build", f"--build-arg=PYTHON={python_version}", f"--tag={image}", directory],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    if process.returncode:
        output_tail = "\n".join(process.stdout.splitlines()[-30:])
        raise UserError(
            f"{output_tail}\n\nThe container could not be built. The lines above say why."
        )
    return image
