"""How pages name the product's ids. Where a label has a tone, that is the CSS class of its badge."""

from app.classifiers.parse import drivers

DRIVERS = {key: driver.label for key, driver in drivers.DRIVERS.items()} | {"other": "Another driver"}

STAGES = {
    "kernel": "Kernel build",
    "toolchain": "Toolchain",
    "host": "Host build",
    "platform": "Platform set-up",
    "runtime": "Run time",
}

STAGE_MEANINGS = {
    "kernel": "The driver rejects the kernel's source or its build options.",
    "toolchain": "The driver's own compiler is broken, incomplete or at odds with its libraries.",
    "host": "The program that calls OpenCL does not compile, link or load.",
    "platform": "The machine offers no working platform or device.",
    "runtime": "An OpenCL call fails while the program runs.",
}

FAULTS = {
    "application": "The application's fault",
    "driver": "The driver's fault",
    "setup": "This machine's set-up",
    "hardware": "A limit of the hardware",
    "unknown": "Fault not yet known",
}

STATES = {
    "open": ("Open", "accent"),
    "regressed": ("Regressed", "bad"),
    "resolved": ("Resolved", "good"),
    "ignored": ("Ignored", ""),
}

VERDICTS = {
    "reproduced": ("Reproduced", "bad"),
    "fails": ("Fails", "warn"),
    "builds": ("Builds", "good"),
    "crashed": ("Compiler crashed", "bad"),
    "timeout": ("Timed out", "warn"),
    "unavailable": ("Unavailable", ""),
}

DELIVERIES = {
    "waiting": ("Waiting", ""),
    "retrying": ("Retrying", "warn"),
    "failed": ("Failed", "bad"),
    "dry-run": ("Dry run", "accent"),
}

BREAKDOWNS = {
    "driver": "Driver",
    "driver_version": "Driver version",
    "device": "Device",
    "version": "Application version",
    "os": "Operating system",
    "project": "Project",
}

STATE_FILTERS = {state: label for state, (label, _) in STATES.items()} | {"all": "Any"}

SORTS = {"count": "Most reports", "recent": "Last seen", "new": "First seen"}
