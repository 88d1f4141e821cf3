"""Pays for pulls. Only the host knows p."""

from hashlib import blake2s
from random import Random
from struct import Struct

from swarmrig.coordinator.port import HostPort
from swarmrig.experiment.plan import Plan
from swarmrig.model.rewards import pays, threshold
from swarmrig.support import seeds
from swarmrig_protocol.messages import LATE, MALFORMED, MAX_COUNT, PULL, REPEATED, REWARD

_unpack_pull, _pack_reward = PULL.unpack, REWARD.pack_tagged
_first_word = Struct(">Q").unpack_from


class Payer:
    """A reward is a function of the seed, the robot and its request, never of arrival order."""

    def __init__(
        self,
        plan: Plan,
        replicate: int,
        port: HostPort,
        lives: list[int],
        dropped: list[int],
        first_count: int,
    ) -> None:
        rewards = plan.rewards
        self._thresholds = [0, *map(threshold, rewards.actual_chances or rewards.chances or [])]
        self._qualities, self._options = rewards.qualities, len(rewards.means)
        self._starts_in_equilibrium = rewards.starts_in_equilibrium()
        key = seeds.key(plan.seed, "reward", replicate)
        self._keys = [key + robot.to_bytes(4) for robot in range(len(lives))]
        self._first_count, self._last_paid = first_count, [first_count] * len(lives)
        self._send, self._lives, self._dropped = port.to_robot, lives, dropped

    def on_pull(self, robot: int, payload: bytes, now: int) -> None:
        if len(payload) != PULL.size:
            self._dropped[MALFORMED] += 1
            return
        _, run, life, request, arm = _unpack_pull(payload)
        if not 0 < arm <= self._options:
            self._dropped[MALFORMED] += 1
        elif life != self._lives[robot]:
            self._dropped[LATE] += 1
        elif not 0 < (request - self._last_paid[robot]) & MAX_COUNT <= MAX_COUNT // 2:
            self._dropped[REPEATED if request == self._last_paid[robot] else LATE] += 1
        else:
            self._last_paid[robot] = request
            draw = blake2s(self._keys[robot] + payload[5:]).digest()
            if self._qualities:
                reward = self._measure(arm, draw, is_first=request == 1 and not life)
            else:
                reward = pays(self._thresholds[arm], _first_word(draw)[0])
            self._send(robot, _pack_reward(REWARD.tag, run, life, request, reward))

    def _measure(self, option: int, draw: bytes, is_first: bool) -> float:
        values = self._qualities[option - 1]
        favours_large = is_first and self._starts_in_equilibrium[option]
        return Random(draw).choices(values, values if favours_large else None)[0]

    def on_reboot(self, robot: int) -> None:
        self._last_paid[robot] = self._first_count
