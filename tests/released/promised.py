"""The part of a result that a later release must give again."""

# These may change with no harm to a program.
UNPROMISED = {
    "seconds",
    "seconds_of_all_runs",
    "nodes",
    "nodes_of_all_runs",
    "already_solved",
    "parallelism",
    "pieces",
    "method",
    "move",
    "exported_to",
}


def promised(fields):
    """Only the top level is filtered, so the moves of an answer keep their names."""
    return {name: value for name, value in fields.items() if name not in UNPROMISED}


def fields_like(old, new):
    """The part of some JSON that an older release also had."""
    if isinstance(old, dict):
        return {field: fields_like(old[field], new[field]) for field in old if field in new}
    if isinstance(old, list) and len(old) == len(new):
        return [*map(fields_like, old, new)]
    return new
