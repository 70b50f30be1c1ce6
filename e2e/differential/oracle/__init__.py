"""The other side of the differential test. It runs where nova is installed."""

from nova import objects

# The generators name object classes as they are imported.
objects.register_all()
