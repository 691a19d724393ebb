"""Every mention of one name in a project, sorted by how much is known of what it means."""

from collections import defaultdict
from functools import cached_property

from critic_tui.code.index import Index
from critic_tui.code.mentions import (
    BARE,
    KEYWORD,
    ON_SELF,
    ON_SUPER,
    ON_UNKNOWN,
    PARAMETER,
    QUOTED,
)
from critic_tui.code.statements import FUNCTION
from critic_tui.code.syntax import last_part


class Uses:
    def __init__(self, index: Index, name: str) -> None:
        self._index = index
        self.resolved: dict[int, list[int]] = defaultdict(list)  # by the unit that is meant
        self.on_self: dict[int, list[int]] = defaultdict(list)  # by the class that says so
        self.on_super: dict[int, list[int]] = defaultdict(list)
        self.on_hint: dict[str, list[int]] = defaultdict(list)  # by the receiver's own name
        self.loose: list[int] = []  # on a receiver of unknown type
        self.quoted: list[int] = []
        self.requests: list[int] = []  # as a fixture
        for file, receiver, users in index.mentions(name):
            self._add(file, receiver, name, users)
        for alias in index.aliases(name):
            for file, receiver, users in index.mentions(alias):
                meant = index.resolve(file, f"{receiver}.{alias}".removeprefix("."))
                if meant is not None:
                    self.resolved[meant] += users

    @cached_property
    def loose_by_module(self) -> dict[int, list[int]]:
        grouped = defaultdict(list)
        for user in self.loose:
            grouped[self._index.module(user)].append(user)
        return grouped

    def _add(self, file: int, receiver: str, name: str, users: list[int]) -> None:
        if receiver == BARE:
            self._add_bare(file, name, users)
        elif receiver[0] == ON_UNKNOWN:
            self._add_loose(receiver[1:], users)
        elif receiver in (ON_SELF, ON_SUPER):
            by_class = self.on_self if receiver == ON_SELF else self.on_super
            for user in users:
                owner = self._index.owner(user)
                (self.loose if owner is None else by_class[owner]).append(user)
        elif receiver == QUOTED:
            self.quoted += users
        elif receiver == PARAMETER:
            self.requests += users
        elif receiver != KEYWORD:
            self._add_qualified(file, receiver, name, users)

    def _add_bare(self, file: int, name: str, users: list[int]) -> None:
        index = self._index
        if (meant := index.resolve(file, name)) is not None:
            self.resolved[meant] += users
            return
        for user in users:  # in a class body, a bare name can be a member
            if index.kinds[user] != FUNCTION:
                sibling = index.members(index.parent(user)).get(name)
                if sibling is not None:
                    self.resolved[sibling].append(user)

    def _add_qualified(self, file: int, receiver: str, name: str, users: list[int]) -> None:
        index = self._index
        if (meant := index.resolve(file, f"{receiver}.{name}")) is not None:
            self.resolved[meant] += users
            return
        # An attribute of a variable, or one that a module or class provides dynamically.
        holder = index.resolve(file, receiver.partition(".")[0])
        if holder is not None or receiver.partition(".")[0] not in index.facts[file].imports:
            self._add_loose(last_part(receiver), users)

    def _add_loose(self, hint: str, users: list[int]) -> None:
        self.loose += users
        self.on_hint[hint.strip("_").lower()] += users
