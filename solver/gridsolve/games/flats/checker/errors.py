"""The two ways in which a check can fail."""


class Refused(Exception):
    """The certificate does not prove its claim."""


class CannotCheck(Exception):
    """This machine lacks something that the check needs. The certificate may well be right."""
