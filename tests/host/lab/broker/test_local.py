"""Private brokers, of which a sweep starts many at once."""

from swarmrig.lab.broker.local import free_port


def test_a_port_is_not_offered_again_while_its_broker_may_be_starting():
    # Were they drawn freely from Linux's 7,000, all would differ with a chance of 2 in 10^8.
    assert len({free_port() for _ in range(500)}) == 500
