"""The forms of the chart, which write requests for `memlint inbox apply`."""
