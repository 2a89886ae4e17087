"""A cache bounded by the bytes it holds."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock


class SizedCache[Key: Hashable, Item]:
    """Drops the least recently used items past `capacity`, but always keeps the newest."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: OrderedDict[Key, tuple[Item, int]] = OrderedDict()
        self._lock = Lock()
        self._held = 0

    def get(self, key: Key) -> Item | None:
        with self._lock:
            found = self._items.get(key)
            if found is None:
                return None
            self._items.move_to_end(key)
            return found[0]

    def put(self, key: Key, item: Item, size: int) -> None:
        with self._lock:
            self._held += size - self._items.pop(key, (None, 0))[1]
            self._items[key] = item, size
            while self._held > self._capacity and len(self._items) > 1:
                self._held -= self._items.popitem(last=False)[1][1]
