"""Running a program before and after the passes, on a real back end. A plain run imports none of this."""
