"""Makes a Link break, or go silent."""

import itertools
import threading


def cut_at(link, marks, upward):
    """Cut the link each time that so many bytes have gone one way. Return the list of cuts."""
    marks, cuts, moved = iter(marks), [], 0
    mark = next(marks)

    def passes(data, direction):
        nonlocal mark, moved
        moved += len(data) * (direction == upward)
        if moved < mark:
            return True
        cuts.append(mark)
        mark = next(marks, float("inf"))
        link.cut()
        return False

    link.passes = passes
    return cuts


def cut_every(link, size, upward):
    return cut_at(link, itertools.count(size, size), upward)


def silence(link, when):
    """Once `when()` is true, nothing more passes over the connections that are open then."""
    dead, thaw = [], threading.Event()

    def passes(*_):
        if not dead and when():
            dead.append(link.connections)
        if dead and link.connections == dead[0]:
            thaw.wait(100)
            return False
        return True

    link.passes = passes
    return thaw
