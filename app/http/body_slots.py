"""Bounds how many large bodies are in memory at once, and keeps one client from taking every slot."""

import asyncio
from weakref import WeakValueDictionary

from app.http.problems import Problem

SLOTS = 4
WAIT_SECONDS = 30.0
OWN_WAIT_SECONDS = 120.0


class BodySlots:
    """The slots of one server. A client's large requests are served one after another, so it holds at most one."""

    def __init__(self) -> None:
        self.shared = asyncio.Semaphore(SLOTS)
        self.by_client: WeakValueDictionary[str | None, asyncio.Semaphore] = WeakValueDictionary()


class BodySlot:
    """What one request holds of them, until its reply has been sent."""

    def __init__(self, slots: BodySlots, client: str | None) -> None:
        self._slots = slots
        self._client = client
        self._held: list[asyncio.Semaphore] = []

    async def wait_for_own_turn(self) -> None:
        """Wait until this client's earlier large requests are answered."""
        own = self._slots.by_client.setdefault(self._client, asyncio.Semaphore())
        if not await self._hold(own, OWN_WAIT_SECONDS):
            detail = "Other large requests from your address are still in progress. Send them one at a time."
            raise Problem(429, detail, headers={"Retry-After": "30"})

    async def acquire(self) -> None:
        """Wait for that, and then for a slot."""
        await self.wait_for_own_turn()
        if not await self._hold(self._slots.shared, WAIT_SECONDS):
            raise Problem(503, "The server is busy with other large pastes. Try again in a moment.")

    def release(self) -> None:
        """Give back whatever is held."""
        while self._held:
            self._held.pop().release()

    async def _hold(self, semaphore: asyncio.Semaphore, seconds: float) -> bool:
        if semaphore not in self._held:
            try:
                async with asyncio.timeout(seconds):
                    await semaphore.acquire()
            except TimeoutError:
                return False
            self._held.append(semaphore)
        return True
