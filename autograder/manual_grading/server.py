"""Run a Jupyter server with only the marking page: no kernels, terminals or file access."""

import logging
from pathlib import Path
from urllib.parse import quote

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.filemanager import AsyncFileContentsManager

from autograder.manual_grading.handlers import URL_PREFIX, build_routes


class _NoFilesContentsManager(AsyncFileContentsManager):
    def get_extra_handlers(self) -> list:
        return []


class MarkingServer(ServerApp):
    """Provide Jupyter's authentication without its other services or extensions."""

    default_services = ("auth", "security")  # type: ignore[assignment]

    def init_server_extensions(self) -> None:
        """Disable all installed server extensions."""
        self.jpserver_extensions = {}
        super().init_server_extensions()


def run_server(root: Path, lab: str, ip: str, port: int | None, open_browser: bool) -> None:
    """Serve the marking page for `lab` until interrupted. With `port` None, use a free port."""
    options = {
        "root_dir": root,
        "contents_manager_class": f"{__name__}.{_NoFilesContentsManager.__name__}",
        "ip": ip,
        "default_url": f"/{URL_PREFIX}/mark/{quote(lab)}",
        "open_browser": open_browser,
        "log_level": "WARN",
        "answer_yes": True,
        "allow_root": True,  # The server executes no user code.
    }
    if port is not None:
        options |= {"port": port, "port_retries": 0}
    server = MarkingServer.instance()
    server.initialize([f"--ServerApp.{name}={value}" for name, value in options.items()])
    server.web_app.add_handlers(".*$", build_routes(server.base_url, root))
    print("The marking page is at this link. Ctrl-C stops it.")
    print(f"\n    {server.display_url}\n", flush=True)
    # After initialization, Jupyter logs at CRITICAL only to repeat the link and Ctrl-C notice.
    server.log.addFilter(lambda record: record.levelno < logging.CRITICAL)
    server.start()
