"""Test the undocumented parts of libraries that gdlabs depends on.

Before you raise a library's upper bound, install its new version and run this file. If a test
fails, search autograder/ and gdutils/ for the name that it gives.
"""

import inspect
import pkgutil
import sys
import tarfile
import tomllib
from importlib import import_module
from importlib.resources import files

import pytest
from autograd.extend import primitive
from nbgrader import api
from packaging.requirements import Requirement
from sqlalchemy import text
from support.documentation import CHECKOUT
from traitlets.config import Config

import autograder
import gdutils
from autograder.authoring.packaging import STUDENT_LIBRARIES, list_requirements
from autograder.course.directory import open_course
from autograder.distribution.static_site import jupyterlite
from autograder.hooks import configure
from autograder.utils.text import decode_bytes
from gdutils.standins import autodiff

# They stand between students' code or text, and the course or the instructor's browser.
SECURITY_LIBRARIES = {
    *("jinja2", "jupyter-server", "landlockpy", "markdown-it-py", "markupsafe", "mdit-py-plugins"),
    *("nh3", "psutil", "pypdf", "pyseccomp", "python-calamine", "sqlalchemy", "tornado"),
}
LIBRARIES_WITH_INTERNALS_USED = {
    *("alembic", "autograd", "beautifulsoup4", "ipython", "ipywidgets", "jsonschema"),
    *("jupyter-server", "jupyterlab", "jupyterlite-core", "jupyterlite-pyodide-kernel"),
    *("ipykernel", "latex2mathml", "nbgrader", "pytest", "traitlets"),
}
FORMGRADER = "nbgrader.server_extensions.formgrader"
SHELL = "IPython.core.interactiveshell:InteractiveShell"

# What we override, replace or call, by its owner. A name may be followed by its first parameters.
USED_ATTRIBUTES = {
    SHELL: [
        "init_instance_attrs",
        *("enable_gui gui", "enable_matplotlib gui", "system cmd", "showtraceback exc_tuple"),
        *("showsyntaxerror", "showindentationerror", "displayhook_class", "display_pub_class"),
        *("prepare_user_module user_module user_ns", "init_user_ns", "var_expand cmd depth"),
    ],
    "IPython.core.displayhook:DisplayHook": [
        "write_output_prompt",
        "write_format_data format_dict",
    ],
    "IPython.core.displaypub:DisplayPublisher": ["publish data", "clear_output wait"],
    "IPython.core.formatters:DisplayFormatter": ["format"],
    "IPython.core.interactiveshell:ExecutionInfo": ["raw_cell", "cell_id"],
    "ipykernel.zmqshell:ZMQInteractiveShell": ["kernel", "parent_header"],
    "ipywidgets:Widget": ["model_id"],
    "jupyter_server.base.handlers:AuthenticatedHandler": ["content_security_policy"],
    "jupyter_server.base.handlers:FileFindHandler": [
        "initialize path default_filename no_cache_paths"
    ],
    "jupyter_server.serverapp:ServerApp": ["default_services", "init_server_extensions"],
    "jupyter_server.services.contents.manager:ContentsManager": ["get_extra_handlers"],
    "latex2mathml.converter": ["convert_to_element latex"],
    "nbgrader.api": ["get_alembic_version", "new_uuid"],
    "nbgrader.api:BaseCell": ["grades", "comments"],
    "nbgrader.apps.api:NbGraderAPI": [
        *("get_source_assignments", "get_students", "get_student student_id submitted"),
        *("get_submitted_students assignment_id", "get_autograded_students assignment_id"),
        *("get_submitted_timestamp assignment_id student_id", "get_submissions assignment_id"),
        *("get_assignment assignment_id released", "get_notebooks assignment_id"),
        "get_student_submissions student_id",
        "get_submission assignment_id student_id ungraded students",
        "get_notebook_submissions assignment_id notebook_id",
        "get_student_notebook_submissions student_id assignment_id",
    ],
    "nbgrader.apps.dbapp:DbAssignmentAddApp": ["start", "duedate", "extra_args"],
    "nbgrader.apps.dbapp:DbAssignmentImportApp": ["start"],
    "nbgrader.apps.exportapp:ExportApp": ["init_plugin", "plugin_class"],
    "nbgrader.converters:Autograde": ["start", "run_pre_convert_hook", "run_post_convert_hook"],
    "nbgrader.converters:GenerateAssignment": ["start", "preprocessors"],
    "nbgrader.converters:GenerateFeedback": ["start"],
    "nbgrader.dbutil": ["ALEMBIC_DIR"],
    "nbgrader.exchange.default:ExchangeReleaseAssignment": ["copy_files"],
    "nbgrader.exchange.default:ExchangeReleaseFeedback": ["copy_files", "fail"],
    "nbgrader.plugins:ExportPlugin": ["export gradebook"],
    "nbgrader.plugins:LateSubmissionPlugin": [
        "late_submission_penalty student_id score total_seconds_late"
    ],
    "nbgrader.preprocessors.instantiatetests": ["CellExecutionError"],
    "nbgrader.preprocessors:ClearSolutions": ["_replace_solution_region cell language"],
    "nbgrader.preprocessors:InstantiateTests": ["_execute_code_snippet code"],
    "nbgrader.preprocessors:SaveCells": ["_create_notebook nb"],
    "nbgrader.utils": ["notebook_hash path unique_key secret notebook_id", "temp_attrs"],
    f"{FORMGRADER}.apihandlers:AssignmentHandler": ["put assignment_id"],
    f"{FORMGRADER}.apihandlers:CommentCollectionHandler": ["get"],
    f"{FORMGRADER}.apihandlers:CommentHandler": ["put grade_id"],
    f"{FORMGRADER}.apihandlers:GradeCollectionHandler": ["get"],
    f"{FORMGRADER}.apihandlers:GradeHandler": ["put grade_id"],
    f"{FORMGRADER}.base": ["check_xsrf", "check_notebook_dir"],
    f"{FORMGRADER}.base:BaseHandler": ["gradebook", "coursedir"],
    f"{FORMGRADER}.handlers:SubmissionHandler": ["get submission_id"],
    "tornado.web:RequestHandler": ["initialize", "get", "post"],
}
# An override is of no use once the library stops calling it. By function: the names that it uses,
# and that we override, or read from the object afterwards.
NAMES_USED_BY_FUNCTION = {
    f"{SHELL}.run_code": "showtraceback",
    f"{SHELL}.run_cell_async": "showsyntaxerror showindentationerror",
    "IPython.core.interactiveshell:ExecutionResult.success.fget": "error_in_exec",
    "ipykernel.ipkernel:IPythonKernel.do_execute": "success error_in_exec",
    "IPython.core.autocall:ExitAutocall.__call__": "ask_exit",
    "IPython.core.displayhook:DisplayHook.__call__": "write_output_prompt write_format_data",
    "_pytest.terminal:TerminalReporter.__init__": "stats",
    "jupyter_server.extension.manager:ExtensionManager.link_all_extensions": "sorted_extensions",
    "jupyter_server.serverapp:ServerApp.init_webapp": "default_services",
    "jupyter_server.serverapp:ServerApp.initialize": "init_server_extensions",
    "nbgrader.api:Gradebook.__init__": "db get_alembic_version",
    "nbgrader.apps.api:NbGraderAPI.autograde": "Autograde",
    "nbgrader.apps.api:NbGraderAPI.get_submissions": "get_autograded_students get_submission",
    "nbgrader.apps.api:NbGraderAPI.get_student_submissions": "get_source_assignments",
    "nbgrader.apps.autogradeapp:AutogradeApp.start": "Autograde start",
    "nbgrader.apps.baseapp:NbGrader.initialize": "coursedir",
    "nbgrader.apps.exportapp:ExportApp.start": "init_plugin",
    "nbgrader.apps.generateassignmentapp:GenerateAssignmentApp.start": "GenerateAssignment start",
    "nbgrader.apps.generatefeedbackapp:GenerateFeedbackApp.start": "GenerateFeedback start",
    "nbgrader.exchange.abc:Exchange.start": "copy_files",
    "nbgrader.exchange.default:ExchangeFetchFeedback.init_src": "notebook_hash",
    "nbgrader.exchange.default:ExchangeReleaseFeedback.init_dest": "dest_path",
    "nbgrader.preprocessors:InstantiateTests.preprocess": "kc",
    "nbgrader.preprocessors:InstantiateTests.preprocess_cell": "_execute_code_snippet",
    "nbgrader.preprocessors:SaveCells.preprocess": (
        "_create_notebook gradebook notebook_id assignment_id "
        "new_grade_cells new_solution_cells new_task_cells new_source_cells"
    ),
    "nbgrader.utils:capture_log": "start",
}
# What our scripts and styles look for in the libraries' pages, by library and file.
SNIPPETS_BY_FILE = {
    (FORMGRADER, "templates/formgrade/index.html.j2"): [
        *('id="notebook-container"', '"panel-heading"', "mark-graded", '"panel-footer"'),
        '<input class="score tabbable" id="{{ cell.metadata.nbgrader.grade_id }}"',
    ],
    (FORMGRADER, "templates/formgrade/formgrade_macros.html.j2"): ["jquery.min.js"],
    (FORMGRADER, "static/js/formgrade_models.js"): [
        *('addClass("needs_manual_grade")', "var GradeUI", "var CommentUI", "this.model.save("),
        *("this.$score", "this.$extra_credit", "this.$comment", "this.$glyph", "finished_saving"),
    ],
    ("jupyterlab", "static/bootstrap.js"): ["window._JUPYTERLAB[scope]", "container.init("],
    ("jupyterlab", "static/index.out.js"): ["window._JUPYTERLAB[scope].get(module)", "__esModule"],
    ("jupyterlab_server", "config.py"): ['["jupyterlab"]["_build"]'],
}
# We read and write these tables without nbgrader's API, so a further column matters too.
TABLES = {
    "assignment": "id name duedate course_id",
    "notebook": "id name assignment_id kernelspec",
    "base_cell": "id name notebook_id type",
    "grade_cells": "id max_score cell_type",
    "solution_cells": "id",
    "task_cells": "id max_score cell_type",
    "source_cell": "id name cell_type locked source checksum notebook_id",
    "student": "id first_name last_name email lms_user_id",
    "submitted_assignment": "id assignment_id student_id timestamp extension",
    "submitted_notebook": "id assignment_id notebook_id flagged late_submission_penalty",
    "grade": "id notebook_id cell_id auto_score manual_score extra_credit needs_manual_grade",
    "comment": "id notebook_id cell_id auto_comment manual_comment",
}


def get_parameter_names(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


@pytest.mark.parametrize("owner", USED_ATTRIBUTES)
def test_what_we_override_or_call_is_still_there(owner):
    for name, *leading_parameters in map(str.split, USED_ATTRIBUTES[owner]):
        part = getattr(pkgutil.resolve_name(owner), name)
        assert (
            not leading_parameters
            or get_parameter_names(part)[: len(leading_parameters)] == leading_parameters
        ), name


@pytest.mark.parametrize("function", NAMES_USED_BY_FUNCTION)
def test_the_library_itself_still_uses_it(function):
    code = inspect.unwrap(pkgutil.resolve_name(function)).__code__
    assert set(NAMES_USED_BY_FUNCTION[function].split()) - set(code.co_names) == set()


@pytest.mark.parametrize(("package", "name"), SNIPPETS_BY_FILE)
def test_its_pages_still_have_what_our_scripts_look_for(package, name):
    page = files(package).joinpath(name).read_text(encoding="utf-8")
    assert [part for part in SNIPPETS_BY_FILE[package, name] if part not in page] == []


def test_jupyterlite_still_has_the_page_and_the_settings_that_we_change():
    package = files(pytest.importorskip("jupyterlite_core"))
    with tarfile.open(
        next(candidate for candidate in package.iterdir() if candidate.name.endswith(".tgz"))
    ) as app:
        page = app.extractfile("package/notebooks/index.html").read()
        schemas = app.extractfile("package/build/schemas/all.json").read().decode()
    assert page.count(b"</head>") == 1
    names = [
        name for plugin, settings in jupyterlite._SETTINGS.items() for name in (plugin, *settings)
    ]
    assert [name for name in names if f'"{name}"' not in schemas] == []


def test_new_gradebook_is_in_its_course_and_has_the_expected_tables(tmp_path):
    root = tmp_path / "what?"
    root.mkdir()
    (root / "nbgrader_config.py").touch()
    with open_course(root, allow_empty=True).open_gradebook() as gradebook:
        version = gradebook.db.scalar(text("SELECT version_num FROM alembic_version"))
    assert (root / "gradebook.db").is_file() and version == "e43177bfe90b"
    tables = api.Base.metadata.tables
    assert {name: " ".join(tables[name].c.keys()) for name in TABLES} == TABLES


def test_autograd_primitive_is_distinguished_from_a_function():
    assert autodiff._is_primitive(primitive(lambda x: x + 1))
    assert not autodiff._is_primitive(lambda x: x + 1)


def test_beautiful_soup_reports_a_byte_order_mark():
    assert decode_bytes(b"\xef\xbb\xbfa").detector.sniffed_encoding
    assert not decode_bytes(b"a").detector.sniffed_encoding


def test_jsonschema_does_without_its_slow_grammar():
    assert "iri" not in import_module("jsonschema").FormatChecker.checkers


def is_project_module(module):
    return module.partition(".")[0] in ("autograder", "gdutils")


def is_library_class(cls):
    return (
        not is_project_module(cls.__module__)
        and cls.__module__.split(".")[0] not in sys.stdlib_module_names
    )


def find_overridden_methods():
    """Yield each library class and method name that gdlabs overrides or patches."""
    for package in (autograder, gdutils):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith("autograder.specs."):
                import_module(module.name)
    configure(Config())
    for name, module in list(sys.modules.items()):
        if not (is_project_module(name) or name.startswith("nbgrader.")):
            continue
        classes = [
            candidate
            for candidate in vars(module).values()
            if isinstance(candidate, type) and candidate.__module__ == name
        ]
        for cls in classes:
            for method, function in vars(cls).items():
                if method.startswith("__") or not inspect.isfunction(function):
                    continue
                owners = (
                    candidate
                    for candidate in cls.__mro__
                    if is_library_class(candidate) and hasattr(candidate, method)
                )
                if is_project_module(function.__globals__["__name__"]) and (
                    owner := next(owners, None)
                ):
                    yield owner, method


@pytest.mark.skipif(sys.platform != "linux", reason="it imports the sandbox")
def test_every_overridden_method_is_listed():
    listed = [
        (pkgutil.resolve_name(candidate), signature.split()[0])
        for candidate in USED_ATTRIBUTES
        for signature in USED_ATTRIBUTES[candidate]
    ]
    classes = [(cls, name) for cls, name in listed if isinstance(cls, type)]
    overrides = list(find_overridden_methods())
    assert len(overrides) > 30
    assert [
        f"{owner.__name__}.{method}"
        for owner, method in overrides
        if not any(name == method and issubclass(owner, cls) for cls, name in classes)
    ] == []


def find_bounded_libraries(lines):
    return {
        requirement.name
        for requirement in map(Requirement, lines)
        if any(clause.operator == "<" for clause in requirement.specifier)
    }


def test_these_libraries_have_upper_bounds_that_allow_the_tested_versions():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = project["dependencies"] + project["optional-dependencies"]["site"]
    assert find_bounded_libraries(lines) == SECURITY_LIBRARIES | LIBRARIES_WITH_INTERNALS_USED
    pins = (CHECKOUT / "constraints.txt").read_text(encoding="utf-8").lower().splitlines()[1:]
    tested = dict(line.replace("_", "-").split("==") for line in pins)
    assert [
        candidate
        for candidate in map(Requirement, lines)
        if tested[candidate.name] not in candidate.specifier
    ] == []


def test_the_bounds_go_with_a_lab_even_for_a_library_that_only_it_imports():
    lines = list_requirements(
        STUDENT_LIBRARIES, ["import nh3, jinja2.ext, os, absent\nimport hypothesis"]
    )
    assert find_bounded_libraries(lines) >= {"autograd", "ipython", "traitlets", "nh3", "jinja2"}
    names = {Requirement(line).name for line in lines}
    assert names - STUDENT_LIBRARIES == {"nh3", "jinja2", "hypothesis"}
