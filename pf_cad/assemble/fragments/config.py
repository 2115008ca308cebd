"""The tuned numbers of the solver of fragments. Scores are in log-odds.

Lengths are in units of the jigsaw's length scale, so that the size of the pieces does not matter.
Kernels read these as constants, and are compiled again when one changes. The perceptrons were
fitted with them, so a change to the contours, pairings or weights calls for `pfcad fit-fragments`.
"""

from typing import NamedTuple


class ContourConfig(NamedTuple):
    """How outlines become contours and signed distance fields."""

    step: float = 0.08  # between the points of a contour
    probe_every: int = 4  # points
    field_cell: float = 0.05
    field_reach: float = 0.6  # distances are cut off here, outside and inside
    same_place: float = 0.036  # of the side of a square as large as all the pieces together


class StraightConfig(NamedTuple):
    """Pairing straight edges. Each length is a difference between those of two edges."""

    same_length: float = 0.12  # edges that differ by more may also share only one corner
    distinct_length: float = 0.45  # and by this much, that is another placing altogether
    max_wear: float = 1.3  # by which the two sides of one break can differ
    most_pairings: int = 60_000  # of each kind in a whole jigsaw, which bounds time and memory


class CoarseConfig(NamedTuple):
    """The coarse alignment of curved contours, which gives ICP its starts."""

    smoothing: float = 0.06
    stride: int = 2  # points of a contour
    half_windows: tuple[int, ...] = (4, 7, 12)  # strides
    seeds_per_window: int = 6
    shortest_chord: float = 0.5
    gentle_corner: float = 0.7  # radians; two edges that meet at less also make one chord
    same_length: float = 0.35
    max_length_mismatch: float = 0.6  # of two chords that share one corner, over their sum
    crowd: int = 16  # pieces; with more, only the likelier seeds of each pair are tried
    crowded_seeds_per_window: int = 3
    crowded_length_mismatch: float = 0.15
    most_seeds: int = 70_000  # of each kind in a whole jigsaw, which bounds time and memory


class IcpConfig(NamedTuple):
    """Fitting one curved contour to another, and finding their seam."""

    iterations: int = 7
    sparse_iterations: int = 4  # the first ones, which use every other point
    lenient_iterations: int = 3  # the first ones, which allow a deeper overlap
    first_scale: float = 0.16  # of the robust weights; it then follows the residuals
    opposed_cosine: float = 0.5  # between the normals of two points of a seam
    max_depth: float = 0.35  # overlap past which two pieces do not fit
    wide_gap_cost: float = 0.6  # at most, to a seam, of a point whose gap is wider
    unmatched_cost: float = 0.8  # the same, of a point that has no partner
    longest_seam: float = 0.7  # of a perimeter
    shortest_seam: int = 6  # points
    same_fit: float = 0.15


class Grip(NamedTuple):
    """How closely ICP expects two contours to run together."""

    last_scale: float  # of the robust weights
    opposed_cosine: float  # between the normals of two points that pull on each other
    shift_damping: float  # against sliding, which nothing else stops on a straight stretch
    turn_damping: float
    seam_gap: float  # up to which two contours are taken to run together


class MatchConfig(NamedTuple):
    """Which pairings the search gets, and what is added to their odds."""

    hopeless_odds: float = -13.0
    max_per_pair: int = 40  # of pieces
    closing_rounds: int = 2  # in a crowd, in which likely pairings propose those that they imply
    closing_seams: int = 6  # of each piece
    max_offers: int = 160  # for one piece
    max_wear: float = 0.25
    hint_worth: float = 25.0
    arc_trim: float = 0.15  # of a seam at each end, which its neighbours may share


class PictureConfig(NamedTuple):
    """Comparing the pictures on fragments. A run is a short stretch of an edge."""

    # Of the cues from runs, bands and directions, by logistic regression on generated frescoes.
    weights: tuple[float, ...] = (0.55, 1.5, 0.65)
    worn_gap: float = 0.06  # between neighbours, from which pictures propose seams
    smoothing: float = 0.15  # of a contour, for the direction in which a patch looks
    most_usual_runs: int = 600  # against which a run's usual score is found
    outlier_share: float = 0.1  # of the runs of a true seam, at which the picture changes anyway
    run_seeds: int = 30  # for each two pieces
    least_run_odds: float = 1.0  # of a seed
    peak_width: int = 3  # runs
    band_seeds: int = 8  # for each two pieces, on either side
    least_band_match: float = 0.5  # of a seed
    band_contact: float = 0.4  # within which points are taken to meet, as pieces slide together
    band_slack: float = 0.12  # the usual error of a pairing across a band
    band_twist: float = 0.09  # and of its turn, in radians
    lone_line_cost: float = 0.25
    square_share: float = 0.25  # of neighbours, whose lines meet square and are not parallel
    least_direction_ratio: float = 0.2


class BeamWeights(NamedTuple):
    """How a beam weighs what the odds of its matches do not cover."""

    loop_bonus: float  # for a further seam that closes a loop with a squared residual of 1
    residual_penalty: float  # for each factor of e in that squared residual
    residual_floor: float  # the squared residual below which nothing more is gained
    max_residual: float  # squared, of both anchors together, past which a seam is not tried
    overlap_penalty: float  # for a probe's squared depth
    overlap_tolerance: float  # the depth that is forgiven
    length_bonus: float  # for each unit of a seam's length
    diversity_penalty: float  # for a move that could as well follow the best one
    offers_per_piece: int  # tried in each step


class BeamConfig(NamedTuple):
    """The beam search, which places one fragment in each step."""

    moves_per_state: int = 14
    worst_move: float = -16.0
    prune_margin: float = 24.0  # behind the best move of a step, past which a move is dropped
    neighbour_reach: float = 0.5  # between two pieces' circles, within which a seam may close


class SearchConfig(NamedTuple):
    """The large neighbourhood search. Work is counted as a number of matches tried."""

    beam_width: int = 40  # at the usual effort
    full_width_pieces: int = 16  # with more, the beam narrows in proportion
    work_per_piece: int = 40_000
    scoring_work: int = 80  # for each piece of a finalist
    finalists: int = 6  # of each first beam; a restart has half as many, and a rebuild a third
    starts: int = 2
    proposal_bonus: float = 3.0  # for a match that a sample suggests, in that sample's beam
    drag_bonus: float = (
        8.0  # for a seam that puts a dragged piece near its drop; others lose as much
    )
    proposal_width: int = 4
    noise_scale: float = 0.8  # on the odds of the matches, in every beam after the first
    half_plane_chance: float = 0.35  # that a rebuild removes all to one side of a piece
    max_removed: int = 4  # pieces near the chosen one
    removal_noise: float = 0.6  # log-normal, on their distances
    leaf_chance: float = 0.5  # that the pieces which only one seam holds are kept
    parking_cost: float = 9.0  # a doubtful place, marked as such, helps more than none


class AdjustConfig(NamedTuple):
    """The least-squares adjustment."""

    search_steps: int = 2
    final_steps: int = 5
    icp_steps: int = 4
    least_scale: float = 0.004  # residuals below this are all taken for errors of the usual kind
    anchor_weight: float = 0.15  # beside a point of a contour


class ReviewConfig(NamedTuple):
    """Choosing a candidate, and placing it in the drawing."""

    stickiness: float = 2.0  # for each piece that can stay where it was drawn
    stray_confidence: float = 0.1  # under which a piece is parked
    settled_confidence: float = 0.8  # that the others must mostly have, for that
    in_place: float = 0.12  # a piece that was drawn this near its place is left there
    parking_gap: float = 1.0
    joined_share: float = 0.15  # of all contours that lies in seams, in a whole drawn as one
    rectangular_share: float = 0.93  # of its rectangle that a whole must fill, to be set square


class DuplicateConfig(NamedTuple):
    """Finding a fragment that was traced twice."""

    samples: int = 512  # of an outline
    same_shape: float = 0.012  # of a piece's size, as a root mean square
    tracing_error: float = 0.002
    same_colour: float = 5.0  # in CIELAB
    max_share: float = 0.6  # of the pieces that may be copies; more are tiles, alike by design
    max_emptiness: float = 0.1  # of the convex hull, in a whole that needs both twins
    emptiness_slack: float = 0.005  # by which that whole may be emptier than one without
    confidence: float = 0.5  # at most, for a copy


CONTOURS = ContourConfig()
STRAIGHT = StraightConfig()
COARSE = CoarseConfig()
ICP = IcpConfig()
TIGHT = Grip(
    last_scale=0.025, opposed_cosine=0.5, shift_damping=0.02, turn_damping=0.01, seam_gap=0.18
)
# A tight grip would slide and twist worn sides from where their pictures put them.
RUN_GRIP = Grip(0.16, opposed_cosine=0.85, shift_damping=2.0, turn_damping=0.3, seam_gap=0.25)
BAND_GRIP = RUN_GRIP._replace(turn_damping=30.0)
PICTURES = PictureConfig()
MATCHING = MatchConfig()
BEAM = BeamConfig()
BEAM_WEIGHTS = {
    "straight": BeamWeights(
        loop_bonus=1.4,
        residual_penalty=1.15,
        residual_floor=0.003,
        max_residual=0.9,
        overlap_penalty=20.0,
        overlap_tolerance=0.1,
        length_bonus=1.3,
        diversity_penalty=1.3,
        offers_per_piece=14,
    ),
    "curved": BeamWeights(
        loop_bonus=2.6,
        residual_penalty=1.6,
        residual_floor=0.004,
        max_residual=2.0,
        overlap_penalty=19.0,
        overlap_tolerance=0.03,
        length_bonus=0.35,
        diversity_penalty=1.7,
        offers_per_piece=30,
    ),
}
SEARCH = SearchConfig()
ADJUST = AdjustConfig()
REVIEW = ReviewConfig()
DUPLICATES = DuplicateConfig()
