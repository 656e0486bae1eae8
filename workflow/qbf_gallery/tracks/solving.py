"""`kind: solving`: every solver meets every formula."""

from qbf_gallery.tracks.track import Contest


class SolvingTrack(Contest):
    solves_its_set = True
