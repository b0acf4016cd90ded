"""The exception that commands print as a message, without a traceback."""


class UserError(Exception):
    """An error that the user can fix. The message states the problem and the remedy."""


def format_error(error: UserError | OSError) -> str:
    """Return the message to show for `error`, adding a general remedy to an OSError."""
    if isinstance(error, UserError):
        return str(error)
    return f"{error}. Check the path, its permissions and the free space, then try again."
