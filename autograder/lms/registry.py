"""The registry of LMSs. To add one, write its module in backends/ and list it below.

The modules are imported on demand, because `gdlabs --help` reads this registry.
"""

# The name of each LMS's grade file. The key, in lower case, names the module and the CLI option.
GRADE_FILE_NAMES = {
    "Canvas": "gradebook export",
    "Moodle": "grading worksheet",
    "Blackboard": "grade download",
    "Brightspace": "grade export",
}
LMS_NAMES = " or ".join(", ".join(GRADE_FILE_NAMES).rsplit(", ", 1))
