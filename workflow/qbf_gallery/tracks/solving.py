"""`kind: solving`: every solver meets every formula, unless a race or a budget does with fewer runs."""

from qbf_gallery.tracks.sampleable import SampleableContest


class SolvingTrack(SampleableContest):
    solves_its_set = True
