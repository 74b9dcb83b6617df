"""Read rocminfo's agents and the GPUs that dmesg's amdgpu and kfd lines name.

Their error lines are left to the families' patterns.
"""

import re

from app.classifiers.parse.machine.model import Agent, System

_MAX_AGENTS = 256
_AGENT = re.compile(r"[\s*>]*+Agent \d+[\s*]*$")
_FIELD = re.compile(r"[\s>]*+([\w#(). /-]{1,50}):(.*)")
_DECORATION = re.compile(r"[\s>]*+(?:[*=]*\s*|(?:Pool|ISA) \d+\s*|[xyz]\s+\d.*|FBarrier.*)$")
_CHIP = re.compile(
    r"kernel modesetting \((?!IP DISCOVERY)([A-Z][A-Z_\d]{2,20}) |\b([A-Z][A-Z_\d]{2,20}) +not supported in kfd"
)


def read_rocm(lines: list[str], system: System) -> None:
    """Fill in the agents and chips, and mark rocminfo's ordinary lines."""
    agent: Agent | None = None
    for at, line in enumerate(lines):
        if "Agent " in line and _AGENT.match(line) and len(system.agents) < _MAX_AGENTS:
            system.agents.append(agent := Agent(at))
            system.lines.add(at)
        elif agent and _belongs(agent, line):
            system.lines.add(at)
        else:
            system.rocminfo_is_whole |= agent is not None and "** Done" in line
            agent = None
            if ("modesetting" in line or "in kfd" in line) and (match := _CHIP.search(line)):
                chip = match[1] or match[2]
                if chip not in system.chips and len(system.chips) < _MAX_AGENTS:
                    system.chips.append(chip)
    system.agents = [agent for agent in system.agents if agent.name]


def _belongs(agent: Agent, line: str) -> bool:
    """Whether the line continues the agent's listing; if so, take what it says."""
    field = _FIELD.match(line)
    if not field:
        return bool(_DECORATION.match(line))
    label, value = field[1], field[2].strip()[:200]
    if re.search(r"(?i)error|fail|platform|number of", label + value):
        return False
    if label == "Name" and not agent.name:
        agent.name, agent.is_gpu = value, value.startswith("gfx")
    elif label == "Marketing Name":
        agent.marketing_name = value or None
    elif label == "Device Type":
        agent.is_gpu = value == "GPU"
    return True
