"""Serve the marking page and its JSON API, behind Jupyter's login, authorizer and XSRF check."""

import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import FileFindHandler, JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import web
from tornado.ioloop import IOLoop

from autograder.utils.errors import UserError

if TYPE_CHECKING:  # Importing the service imports nbgrader, which slows JupyterLab's start.
    from autograder.manual_grading.service import ManualGradingService, UndoRecord

URL_PREFIX = "gdlabs"
# Scripts and stylesheets. Like Jupyter's, they contain no private data and need no login.
_STATIC_DIRECTORY = str(Path(__file__).parent / "static")
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)
# A student's file of any other type is served as a download.
_INLINE_MIME_TYPES = {
    "application/pdf",
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "text/plain",
}
# Each action maps the keys of its JSON body to a method of the service.
ACTIONS: dict[str, Callable[["ManualGradingService", dict[str, Any]], dict[str, Any]]] = {
    "get_overview": lambda service, body: service.get_overview(),
    "get_question": lambda service, body: service.get_question(
        body.get("key", ""), body.get("cause", "")
    ),
    "get_marks": lambda service, body: service.get_marks(body["key"]),
    "get_answers": lambda service, body: service.get_answers(body["key"], body["students"]),
    "get_notebook": lambda service, body: service.get_notebook(body["key"], body["student"]),
    "get_names": lambda service, body: service.get_names(),
    "render_comment": lambda service, body: service.render_comment(body["text"]),
    "save_mark": lambda service, body: service.save_mark(
        body["key"],
        body["expected_marks"],
        body["expected_rubric"],
        body["item_numbers"],
        body["adjustment"],
        body["comment"],
    ),
    "undo_mark": lambda service, body: service.undo_mark(
        body["undo_token"], body["expected_marks"]
    ),
    "save_item": lambda service, body: service.save_item(
        body["key"], body["expected_item"], body["points"], body["sentence"], body["is_removed"]
    ),
    "save_rule": lambda service, body: service.save_rule(
        body["key"], body["cause"], body["expected_rule"], body["points"], body["comment"]
    ),
}


def run_action(service: "ManualGradingService", name: str, body: dict[str, Any]) -> dict[str, Any]:
    """Run the action `name` with the request's JSON `body`, and return the response's JSON."""
    return ACTIONS[name](service, body)


def build_routes(base_url: str, root: Path) -> list[Any]:
    """Return the Tornado routes under `base_url` for the course at `root`."""
    handler_kwargs: dict[str, Any] = {"root": root, "undo_records": {}}
    route_specs = [
        (r"static/(.*)", FileFindHandler, {"path": _STATIC_DIRECTORY, "no_cache_paths": ["/"]}),
        (r"mark(?:/([^/]*))?", _PageHandler, handler_kwargs),
        (rf"api/([^/]+)/({'|'.join(ACTIONS)})", _ActionHandler, handler_kwargs),
        (r"file/([^/]+)/(\w+)/(.+)", _FileHandler, handler_kwargs),
    ]
    return [(url_path_join(base_url, URL_PREFIX, path), *target) for path, *target in route_specs]


class _Handler(JupyterHandler):
    auth_resource = "contents"

    def initialize(self, root: Path, undo_records: dict[str, "UndoRecord"]) -> None:
        self.root, self.undo_records = root, undo_records
        self.set_header("Cache-Control", "no-store")

    @property
    def content_security_policy(self) -> str:
        return f"{_CONTENT_SECURITY_POLICY}; frame-ancestors 'self'"

    async def call_service(
        self, lab: str, operation: Callable[["ManualGradingService"], Any]
    ) -> Any:
        """Run `operation` in a thread, so that the server can serve notebooks meanwhile."""

        def run_operation() -> Any:
            from autograder.course.directory import open_course
            from autograder.manual_grading.service import ManualGradingService

            course = open_course(self.root)
            with course.open_gradebook() as gradebook:
                lab_name = course.resolve_lab(lab)
                service = ManualGradingService(course, gradebook, lab_name, self.undo_records)
                return operation(service)

        try:
            return await IOLoop.current().run_in_executor(None, run_operation)
        except (UserError, OSError) as error:
            self.set_status(400)
            raise web.Finish({"error": str(error)}) from None


class _PageHandler(_Handler):
    @web.authenticated
    @authorized
    def get(self, lab: str | None) -> None:
        from autograder.course.directory import open_course
        from autograder.markup import create_environment

        try:
            labs, error_message = open_course(self.root).list_labs(), ""
        except UserError as error:
            labs, error_message = [], str(error)
        template = create_environment("autograder.manual_grading").get_template(
            "mark.html" if lab in labs else "labs.html"
        )
        context = {
            "lab": lab,
            "labs": labs,
            "error_message": error_message,
            "policy": _CONTENT_SECURITY_POLICY,
        }
        base_url = url_path_join(self.base_url, URL_PREFIX)
        self.finish(
            template.render(context, base_url=base_url, xsrf_token=self.xsrf_token.decode())
        )


class _ActionHandler(_Handler):
    @web.authenticated
    @authorized
    async def post(self, lab: str, action: str) -> None:
        body = self.get_json_body() or {}
        response = await self.call_service(lab, lambda service: run_action(service, action, body))
        await self.finish(response)


class _FileHandler(_Handler):
    @web.authenticated
    @authorized
    async def get(self, lab: str, student: str, name: str) -> None:
        content = await self.call_service(lab, lambda service: service.read_file(student, name))
        mime_type = mimetypes.guess_type(name)[0]
        disposition = "inline"
        if mime_type not in _INLINE_MIME_TYPES:
            disposition, mime_type = "attachment", None
        self.set_header("Content-Type", mime_type or "application/octet-stream")
        self.set_header(
            "Content-Disposition", f"{disposition}; filename*=UTF-8''{quote(Path(name).name)}"
        )
        self.set_header("Content-Security-Policy", "script-src 'none'")
        await self.finish(content)
