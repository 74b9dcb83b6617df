"""How the store fails."""


class Unavailable(Exception):
    """The work cannot be done now: the database is locked, full or out of reach. Trying again later is safe."""


class UnusableDatabase(Exception):
    """The database cannot be used until the operator changes something. The message says what."""
