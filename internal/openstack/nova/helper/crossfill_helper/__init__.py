"""Runs a site's filters and weighers for crossfill, on the Python that nova is installed in."""
