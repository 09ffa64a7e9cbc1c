"""Re-identifying a lost tracklet by its appearance, wherever it comes back.

A wrong id is worse than a new one. A newcomer is asked about in each frame of its first seconds, with all its views so
far, until the evidence for one lost track outweighs that for the others and for a stranger.
"""

import math

import numpy as np

from transmot_ros.geometry.base import Geometry
from transmot_ros.runtime.kernels import kernel, put
from transmot_ros.tracking.frame import UNMATCHED, FrameState, Matches, choose_matches
from transmot_ros.tracking.history import given_unseen, unseen
from transmot_ros.tracking.identity.crop_budget import YOUNG_SECONDS
from transmot_ros.tracking.identity.evidence import WORTH, Query, gather_evidence, travel
from transmot_ros.tracking.identity.gallery import MIN_VIEW_SECONDS, WHOLE, Embeddings
from transmot_ros.tracking.identity.similarity import cosine, has_appearance, is_known
from transmot_ros.tracking.motion.filters import velocity
from transmot_ros.tracking.state import Record

MAX_HIDDEN = 0.5  # Estimate: a candidate with more than this share behind another is not asked about.
MAX_QUERIES = 32  # Budget: the candidates asked about in a frame, since each is compared with every tracklet.
SHORTLIST = 3  # Budget: the most similar lost tracks, for which the evidence is gathered.
MIN_LEAD = 0.1  # Estimate: with less of a lead in log distance, a known stranger is a look-alike, whatever else holds.
MAX_SPEED = 3.0  # Bound: in heights a second, about 5 m/s for a person, which is a run.
PATH_SIDES = 4.0  # Estimate: a track that went further than this many box sizes was passing through.
USUAL_LOST = 10  # Estimate: about how many tracks are lost at a time in the scenes that the odds were learnt from.
PINNED_CAUTION = 0.5  # Estimate: a pinned track accepts this share of the risk that others do.
TERMS = len(WORTH)


@kernel
def reidentify(frame: FrameState, newcomers: np.ndarray, embeddings: Embeddings, risk: float) -> Matches:
    """Lost tracklets, and the newcomers that are the same objects with at most this chance of being wrong."""
    tracklets = frame.tracklets
    pairs, evidence = shortlists(frame, newcomers, embeddings, risk > 0)
    odds = np.zeros(len(pairs))
    for pair, terms in enumerate(evidence):
        for term in range(TERMS):
            odds[pair] += WORTH[term] * terms[term]
        odds[pair] = math.exp(odds[pair]) * _share_of_prior(frame, tracklets[pairs[pair, 0]].labels[0])

    chances, margins = np.empty(len(pairs)), np.empty(len(pairs))
    for pair, (row, candidate_row) in enumerate(pairs):
        total = 1 + odds[pair]  # A stranger's odds are 1.
        for other in range(max(pair - SHORTLIST, 0), min(pair + SHORTLIST, len(pairs))):
            if other != pair and pairs[other, 1] == candidate_row:
                is_rival = _coexisted(tracklets[row], tracklets[pairs[other, 0]]) or odds[other] > odds[pair]
                total += is_rival * odds[other]
        chances[pair] = odds[pair] / total
        margins[pair] = chances[pair] - 1 + risk * (PINNED_CAUTION if tracklets[row].pinned else 1.0)
    return _sparing_pinned(frame, choose_matches(pairs, margins, chances))


@kernel
def _share_of_prior(frame: FrameState, label: int) -> float:
    """Among many lost tracks, each is less likely to be the one that returns, and some look alike by chance."""
    lost = 0
    for row, tracklet in enumerate(frame.tracklets):
        lost += tracklet.id != 0 and frame.candidate_of[row] == UNMATCHED and tracklet.labels[0] == label
    return USUAL_LOST / max(lost, USUAL_LOST)


@kernel
def _sparing_pinned(frame: FrameState, matches: Matches) -> Matches:
    """A young track that is pinned takes its candidate back, so that the older one is merged into it."""
    pairs, confidences = np.empty((2 * len(matches.pairs), 2), np.int64), np.ones(2 * len(matches.pairs))
    count = 0
    for match, (row, candidate_row) in enumerate(matches.pairs):
        owner = frame.tracklet_of[candidate_row]
        is_spared = owner >= 0 and frame.tracklets[owner].pinned
        pairs[count, 0], pairs[count, 1], confidences[count] = row, candidate_row, matches.confidences[match]
        pairs[count + 1, 0], pairs[count + 1, 1] = owner, candidate_row
        count += 0 if is_spared and frame.tracklets[row].pinned else 1 + is_spared
    return Matches(pairs[:count], confidences[:count])


@kernel
def shortlists(
    frame: FrameState, newcomers: np.ndarray, embeddings: Embeddings, is_on: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs (P, 2) of a lost tracklet and a candidate that it may be, and their `Evidence` (P, TERMS)."""
    rows = _queries(frame, newcomers, embeddings.views) if is_on and len(embeddings.views) else newcomers[:0]
    pairs, evidence = np.empty((len(rows) * SHORTLIST, 2), np.int64), np.empty((len(rows) * SHORTLIST, TERMS))
    count = 0
    for candidate_row in rows:
        query = _query(frame, embeddings, candidate_row)
        for row in _nearest_lost(frame, embeddings.galleries, query):
            if row != UNMATCHED:
                found = gather_evidence(frame, embeddings, query, row)
                pairs[count, 0], pairs[count, 1] = row, candidate_row
                put(evidence[count], found)
                count += found.lead > MIN_LEAD
    return pairs[:count], evidence[:count]


@kernel
def _coexisted(one: Record, other: Record) -> bool:
    """Two tracks that did not may be pieces of one, so the weaker is no rival to the stronger."""
    return one.born <= other.history[0].given_stamp and other.born <= one.history[0].given_stamp


@kernel
def _queries(frame: FrameState, newcomers: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The rows of the newcomers and of the young tracks' candidates, if they are in clear view.

    While a pinned track is lost, every track that came after it stays young.
    """
    candidates, since = frame.candidates, frame.stream_stats[0].given_stamp - YOUNG_SECONDS
    for row, tracklet in enumerate(frame.tracklets):
        if tracklet.pinned and frame.candidate_of[row] == UNMATCHED:
            since = min(since, tracklet.history[0].given_stamp)
    is_new = np.zeros(len(candidates), np.bool_)
    for row in newcomers:
        is_new[row] = True
    rows, count = np.empty(MAX_QUERIES, np.int64), 0
    for turn in range(len(candidates)):
        row = (turn + MAX_QUERIES * frame.stream_stats[0].frames) % len(candidates)  # A crowd takes turns.
        if frame.tracklet_of[row] >= 0:
            tracklet = frame.tracklets[frame.tracklet_of[row]]
            is_new[row] |= tracklet.id != 0 and tracklet.born > since
        if count < MAX_QUERIES and is_new[row] and candidates[row].hidden <= MAX_HIDDEN and is_known(views[row]):
            rows[count] = row
            count += 1
    return rows[:count]


@kernel
def _query(frame: FrameState, embeddings: Embeddings, candidate_row: int) -> Query:
    row, candidate = frame.tracklet_of[candidate_row], frame.candidates[candidate_row]
    appearance, seconds = embeddings.views[candidate_row], MIN_VIEW_SECONDS * (1 - candidate.hidden) ** 4
    if row < 0:
        return Query(candidate_row, row, appearance, seconds, candidate.given_stamp)
    tracklet = frame.tracklets[row]
    if tracklet.appearance_seconds:
        appearance, seconds = embeddings.galleries[tracklet.gallery, WHOLE], tracklet.view_seconds.sum()
    return Query(candidate_row, row, appearance, seconds, tracklet.born)


@kernel
def _nearest_lost(frame: FrameState, galleries: np.ndarray, query: Query) -> np.ndarray:
    """The rows of the most similar tracklets that were lost before the query arrived and could have got there."""
    geometry, tracklets, stats = frame.geometry, frame.tracklets, frame.stream_stats[0]
    candidate, is_young = frame.candidates[query.candidate_row], stats.given_stamp - query.arrived < YOUNG_SECONDS
    rows, cosines = np.full(SHORTLIST, UNMATCHED), np.full(SHORTLIST, -np.inf)
    for row, tracklet in enumerate(tracklets):
        is_lost = frame.candidate_of[row] == UNMATCHED and tracklet.history[0].given_stamp < query.arrived
        if not (is_lost and tracklet.id and has_appearance(tracklet) and (is_young or tracklet.pinned)):
            continue
        similarity, last = cosine(galleries[tracklet.gallery, WHOLE], query.appearance), cosines.argmin()
        if similarity > cosines[last] and tracklet.labels[0] == candidate.label:
            reach = 1 + MAX_SPEED * max(given_unseen(tracklet, stats), unseen(tracklet, stats))
            is_copy = not tracklet.pinned and _repeats_path(geometry, tracklet, candidate, tracklets, query.row)
            if travel(geometry, tracklet, candidate) < reach and not is_copy:
                rows[last], cosines[last] = row, similarity
    return rows


@kernel
def _repeats_path(geometry: Geometry, lost: Record, candidate: Record, tracklets: np.ndarray, owner: int) -> bool:
    """Whether a newcomer is back at the start of the way that a lost track went, and not heading back.

    That is the next of many copies, as on a belt or a road. The lost one would have had to return unseen.
    """
    start, end, side = (
        geometry.centre(candidate.box)[:2],
        geometry.centre(lost.history[0].box),
        geometry.mean_side(candidate.box),
    )
    way_x, way_y = end[0] - lost.origin[0], end[1] - lost.origin[1]
    if owner >= 0:
        newcomer = tracklets[owner]
        if velocity(newcomer, 0) * way_x + velocity(newcomer, 1) * way_y < 0:
            return False
        start = newcomer.origin[0], newcomer.origin[1]
    length, x, y = math.hypot(way_x, way_y), start[0] - end[0], start[1] - end[1]
    behind, aside = -(x * way_x + y * way_y) / length, abs(x * way_y - y * way_x) / length
    return length > PATH_SIDES * side and behind > length / 2 and aside < 2 * side
