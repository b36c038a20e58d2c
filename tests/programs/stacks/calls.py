"""Spends its time three Python functions deep."""


def inner(n: int) -> int:
    return sum(i * i for i in range(n))


def outer() -> int:
    return sum(map(inner, [1000] * 2000))


outer()
