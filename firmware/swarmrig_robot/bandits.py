"""What the bandit rules share: counts for each arm, the indices, and phases of gossip.

A robot plays among `me.arms[: me.size]`, of which the first `me.kept` never leave.
"""

from math import exp, log, sqrt

from swarmrig_robot.world import Memory


def start_counting(me: Memory, options: int) -> None:
    me.t = 0
    me.pulls = [0] * (options + 1)
    me.wins = [0.0] * (options + 1)
    me.arms = list(range(1, options + 1))
    me.size = options


def start_phases(me: Memory, options: int) -> None:
    start_counting(me, options)
    me.kept = me.phase = me.phase_end = 0
    me.earlier_pulls = [0] * (options + 1)


def learn(me: Memory, arm: int, reward: float) -> None:
    me.t += 1
    me.pulls[arm] += 1
    me.wins[arm] += reward


def learn_alone(me: Memory, arm: int, reward: float) -> None:
    """The opinion is the most played arm."""
    learn(me, arm, reward)
    if me.pulls[arm] > me.pulls[me.opinion]:
        me.opinion = arm


def learn_in_phase(me: Memory, arm: int, reward: float) -> None:
    """The opinion is the most played arm of the last finished phase."""
    learn(me, arm, reward)
    if me.t == me.phase_end:
        me.opinion = me.arms[0]
        for place in range(1, me.size):
            if phase_pulls(me, me.arms[place]) > phase_pulls(me, me.opinion):
                me.opinion = me.arms[place]


def take_share(me: Memory, options: int, robot: int, robots: int, guests: int) -> None:
    me.kept = (options + robots - 1) // robots
    me.size = min(me.kept + guests, options)
    for place in range(me.size):
        me.arms[place] = 1 + (robot * me.kept + place) % options


def is_new(me: Memory, arm: int) -> bool:
    for place in range(me.size):
        if me.arms[place] == arm:
            return False
    return arm != 0


def add_arm(me: Memory, arm: int) -> None:
    if is_new(me, arm):
        me.arms[me.size] = arm
        me.size += 1


def phase_pulls(me: Memory, arm: int) -> int:
    pulls: int = me.pulls[arm] - me.earlier_pulls[arm]
    return pulls


def begin_phase(me: Memory, length: int) -> None:
    me.phase += 1
    me.phase_end += length
    for place in range(me.size):
        me.earlier_pulls[me.arms[place]] = me.pulls[me.arms[place]]


def phase_length(phase: int, power: int) -> int:
    """Of the phase after this one, so that phase j ends at pull j**power."""
    length: int = (phase + 1) ** power - phase**power
    return length


def best_by_ucb(me: Memory, alpha: float) -> int:
    level = alpha * log(me.t + 1)
    best, highest = 0, -1e30
    for place in range(me.size):
        arm: int = me.arms[place]
        if me.pulls[arm] == 0:
            return arm
        weight = 1 / me.pulls[arm]
        index = me.wins[arm] * weight + sqrt(level * weight)
        if index > highest:
            best, highest = arm, index
    return best


def best_by_kl(me: Memory, level: float) -> int:
    """The arm with the highest q for which pulls * KL(mean, q) is at most `level`."""
    best: int = me.arms[0]
    for place in range(me.size):
        arm: int = me.arms[place]
        if me.pulls[arm] == 0:
            return arm
        if me.pulls[arm] > me.pulls[best]:
            best = arm
    leader = best
    highest = kl_index(me.wins[best] / me.pulls[best], level / me.pulls[best])
    for place in range(me.size):
        arm = me.arms[place]
        mean, room = me.wins[arm] / me.pulls[arm], level / me.pulls[arm]
        # One divergence tells whether an arm can win, and few can.
        if arm != leader and highest < 1 and (mean > highest or _kl(mean, highest) < room):
            best, highest = arm, kl_index(mean, room)
    return best


def _kl(p: float, q: float) -> float:
    ones = p * log(p / max(q, 1e-30)) if p > 0 else 0.0
    return ones + ((1 - p) * log((1 - p) / (1 - q)) if p < 1 else 0.0)


def kl_index(mean: float, room: float) -> float:
    if mean >= 1 or room <= 0:
        return min(mean, 1.0)
    # Newton's method falls straight to the root from either of these two upper bounds.
    entropy = -mean * log(mean) if mean > 0 else 0.0
    q = min(mean + sqrt(room / 2), 1 - (1 - mean) * exp(-(room + entropy) / (1 - mean)), 0.999999)
    for _ in range(20):
        step = (_kl(mean, q) - room) * q * (1 - q) / (q - mean) if q > mean else 0.0
        if step < 1e-6:
            break
        q -= step
    return q
