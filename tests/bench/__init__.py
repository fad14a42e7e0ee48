"""Measures guestroom beside other ways to do the same thing. Run it with scripts/bench."""
