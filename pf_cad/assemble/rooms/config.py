"""The tuned numbers of the solver of rooms. Lengths are in metres, and scores in log-odds.

Kernels read these as constants, and are compiled again when one changes. The score and its
confidence were fitted with them, so a change to `ContactConfig` calls for `pfcad fit-score`.
"""

from typing import NamedTuple


class ProblemConfig(NamedTuple):
    """How a survey becomes bodies."""

    core_margin: float = 0.07  # rooms shrink by this before overlap is measured, to forgive errors
    same_shape: float = 0.16  # a body that a turn changes by less is symmetric
    largest_home: int = 20  # bodies; with more, the plan is a large floor
    started_share: float = 0.8  # of a large floor's bodies; if more have a start, it is only mended
    quick_drags: int = 2  # in a home, before it is searched in full again
    sides_if_once: tuple[float, float] = (0.6, 1.32)  # for each door that a connected plan needs
    skew_angle: float = 0.075  # radians off a body's axes, past which a wall is skewed
    inward_sine: float = 0.5  # of the turn at a corner, past which it is an inward corner
    rough_error: float = 0.1  # in a wall's place, from which a room counts as only estimated
    shortest_guess: float = 0.5  # length that was not measured, from which a wall counts as such
    usual_error: float = 0.03  # in a wall's place; stated errors count relative to it
    error_range: tuple[float, float] = (0.015, 0.12)  # within which they are believed
    guess_error: float = 0.08  # in the place of a wall that was not measured
    same_room: float = 0.25  # by which two measurements of one corner may differ
    same_room_share: float = 0.08  # the same, of a room's size, since small rooms all look alike


class ContactConfig(NamedTuple):
    """Which walls and openings are in contact. An excess is a gap less the usual thickness."""

    reach: float = 2.5  # bodies further apart than this do not affect each other
    parallel_sine: float = 0.07  # of the largest angle between walls that count as parallel
    deep_overlap: float = 1.0  # square metres, past which nothing else about two bodies matters
    deep_overlap_of_captures: float = 8.0  # the same, if they may be two captures of one room
    same_wall: float = 0.2  # step between two captures of one wall
    crossing_pitch: float = 0.4  # between the points at which a wall is tested against a capture
    most_crossed: float = 0.8  # length of real wall on the floor of another capture of its room
    max_penetration: float = 0.25  # by which two faces may pass each other, and still be facing
    max_excess: float = 0.6  # of two walls that face
    close_excess: float = 0.3  # of two walls that are the sides of one partition
    min_shared: float = 0.05  # length of two walls that face
    min_shared_for_model: float = 0.3  # the same, for a model's belief about them to count
    long_wall: float = 3.0  # the length of a wall beyond this counts only by its logarithm
    open_gap_slack: float = 0.02  # beyond half a thickness, at a boundary that is still open
    max_nested_excess: float = 0.5  # between an inward corner and the corner that fills it
    max_step: float = 0.3  # between two walls that continue each other
    max_in_line_overlap: float = 0.15
    max_door_offset: float = 0.45  # along the wall, between two openings that meet
    opposed_cosine: float = 0.96  # of the angle between the walls of two openings that meet
    blocked_excess: float = 0.35  # a blank wall that is this near blocks an opening
    open_air: float = 8.0  # a clearance this large is as good as any
    covered_excess: float = 0.3  # within which a neighbour is simply next door
    smallest_building: int = 3  # bodies; a smaller component is only parked, and has no box
    parked_depth: float = 1.0  # how far inside the plan's box a parked wall is taken to lie
    ray_pitch: float = 0.8  # between the rays that measure a wall's clearance
    max_rays: int = 8  # for one wall


class BeamConfig(NamedTuple):
    """The beam search, which places one body in each step."""

    moves_per_state: int = 16
    prune_margin: float = 14.0  # behind the best, past which a choice is not tried
    same_move: float = 0.3  # two poses of a body that are this close are one move
    max_mates: int = 48  # tried for one door
    doors_per_step: int = 3  # that offer a fair joint; the later are tried by giving up the earlier
    fair_gain: float = -4.0
    vicinity: float = 8.0  # round a door, within which most of the bodies that are tried there lie
    influence: float = 7.0  # distance from a door, within which a new body changes what fits there
    new_component_cost: float = 5.0  # a last resort; whether to park is for the whole plan to say
    match_temperature: float = 1.5  # two bodies alone are weaker evidence than their score claims
    sinkhorn_steps: int = 60
    # The price of placing a body by its walls, and as much again for each metre of its radius.
    # Without it, states that do so early crowd out those that follow the doors first.
    wall_price: float = 1.5
    wall_price_if_once: float = 0.3
    bodies_per_step: int = 3  # tried against walls
    affinity_weight: float = 1.0  # of a model's surest joint, beside size, in the order of bodies
    hopeless_corner: float = -6.0  # a model's log-odds, under which a corner joint is not tried
    shortest_wall: float = 0.45  # that offers a corner joint
    corner_inset: float = 0.25  # along a wall and past a thickness, where free space is looked for
    corner_outset: float = 0.3  # the same, out from the wall
    same_width: float = 0.3  # by which two records of one opening may differ
    clash_gain: float = -7.0  # between two bodies, which rules a move out
    door_clash_gain: float = -20.0  # the same, for a move by a door
    max_wall_gain: float = 12.0  # that a move by walls is taken to bring
    cache_pitch: float = 0.02  # poses this close share a cached gain
    retry_pitch: float = 0.05  # poses this close are tried only once in a state
    hinted_touch: float = 0.5  # length of shared wall, from which a hint about neighbours counts
    bearing_error: float = 0.06  # by which one end of a wall may be out, across it
    max_bearing_error: float = 0.15  # radians
    refinement_scale: float = 0.12  # a larger residual is more likely a real step or a thick wall
    refinement_door_weight: float = 0.6  # beside a metre of wall
    refinement_damping: float = 0.05
    refinement_slack: float = 1.0  # score that refining a pose may lose, and still be kept


class SearchConfig(NamedTuple):
    """The large neighbourhood search. Work is counted as a number of doors tried."""

    # Partitions, masonry and centre lines. Adjustment then finds the real value.
    thickness_guesses: tuple[float, ...] = (0.12, 0.28, 0.0)
    thickness_pitch: float = 0.04  # beams for thicknesses closer than this are the same
    other_thickness: float = 0.06  # from the one that was found, for a guess to be worth a beam
    beam_width: int = 32  # at the usual effort
    beam_margin: float = 9.0  # behind the best of a beam in a home, by the beam's own score
    promising_margin: float = 10.0  # and then by the fast score
    plain_lead: float = 3.0  # over the runner-up, with which a home needs no rebuilding
    finalists: int = 8  # of each beam, which are adjusted and scored in full
    large_finalists: int = 3
    work_per_body: int = 16_000
    large_work_per_body: int = 50_000
    lanes: int = 4  # that search a large floor side by side, on as many cores as there are
    lap_work: float = 600  # for each body, after which the lanes share what they have found
    large_promising: int = 8  # of a beam's layouts on a large floor, which get the fast score
    scoring_work: float = 25  # for each body of a finalist
    fast_scoring_work: float = 5
    wall_try_work: float = 0.15  # most of these are cached
    noise_scale: float = 3.0  # on the order of doors and bodies, in every beam after the first
    hopeless_pair: float = -9.0  # a model's log-probability for two doors, below which none snap
    max_hinted_rebuilds: int = 12  # bodies, when an earlier plan is taken up
    small_rebuild: int = 12  # bodies; rebuilding more takes a narrower beam
    wall_chance: float = 0.25  # that a plan which its doors connect is rebuilt by walls too
    connected_chance: float = 0.6  # that only what doors still connect is kept
    max_removed: int = 4  # bodies near the chosen one
    removal_noise: float = 0.6  # log-normal, on their distances
    similar_chance: float = 0.5  # that some bodies of its size are removed too
    similar_removed: int = 3
    worst_chance: float = 0.4  # that a rebuild on a large floor removes what fits worst
    worst_by_walls_chance: float = 0.5
    worst_shares: tuple[float, float] = (0.1, 0.45)  # of the bodies, which it removes
    worst_noise: float = 0.7
    lone_door_cost: float = 2.0  # to a body's fit, if none of its doors is met
    # A poor layout of a large floor refutes even a true clue, so a beam may follow it all the same.
    least_clue_chance: float = 0.3
    wing_chance: float = 0.2  # that a rebuild on a large floor takes it apart into wings
    wing_counts: tuple[int, int] = (6, 24)
    home_wing_counts: tuple[int, int] = (2, 6)
    home_wing_chance: float = 0.15  # the same for a home that its doors do not connect
    wing_door_gain: float = 1.5  # for each side of a door, in choosing what stays together
    wing_noise: float = 0.4  # log-normal, on those gains
    wing_size_power: float = 0.7  # of the smaller cluster's size, by which a gain is divided
    wing_work: float = 150  # for each body, in contracting a puzzle
    voters: int = 24  # the best layouts, which say whether a body is settled
    vote_temperature: float = 2.5
    partings: int = 2  # ways to part a layout into two buildings, which are scored in full
    hub_bonus: float = 0.4  # to its fit for each door, since a hub takes much with it


class DragConfig(NamedTuple):
    """Meeting a user's drags, and mending a large floor while the user waits."""

    wing_counts: tuple[int, ...] = (2, 5, 3, 9)  # into which a plan is cut, one after another
    from_drop_chance: float = 0.3  # that a beam over those wings starts from the dragged one
    least_anchor_chance: float = 0.05  # beside its confidence, that a room is taken to stay
    turn_sigma: float = 0.03  # radians, of the turn of a drop
    kept_joint: float = 1.0  # log-odds for a joint of the earlier plan, if it was sure of that
    least_trust: float = 0.2  # which is added to its confidence
    joint_slack: float = 0.45  # along the wall, between the two sides of such a joint
    focus: float = 10.0  # how much likelier a rebuild is at a body that a gesture has disturbed
    home_work: float = 40_000  # after a drag in a home
    work: float = 110_000  # for a large floor, whatever its size
    jump_cost: float = 6.0  # for each part of the plan that moves, though no gesture concerns it
    second_effort: float = 0.2  # for each building, once such a floor has been searched as a whole
    sorted_out: float = 0.1  # the confidence from which a large floor is searched for blunders
    dropped_confidence: float = 0.6  # at least, for a room that lies where the user put it
    unsearched_confidence: float = 0.85  # at most, for a room that such a search has put right


class CorridorConfig(NamedTuple):
    """Belief propagation along the doors of a large floor."""

    states: int = 64  # of one door
    iterations: int = 36
    least_belief: float = 1e-6  # beside a door's likeliest state, that it passes on
    temperature: float = 1.2  # of the gain of one joint
    fit_temperature: float = 0.7  # and of the gain between the rooms behind two doors
    noise: float = 1.0  # on the gain of each joint
    weight: float = 0.7  # of the log-probabilities, in a beam
    floor: float = -8.0  # under which they count no further
    wing_chance: float = 0.5  # that the marginals give wings, and do not lead a beam from a hub
    first_restarts: int = 2  # in each lane
    crossover_chance: float = 0.15  # that a rebuild starts afresh from the wings of two layouts
    inheritance: float = 3.0  # added to the gain of a joint within one of those wings
    rooms_per_wing: tuple[float, float] = (2.0, 5.0)
    work: float = 100  # for each opening, in one propagation
    most_shared: int = 16  # beams and chains that are kept, each for one set of clues


class ScoreConfig(NamedTuple):
    """What is added to the learned score."""

    parking_cost: float = 1.5  # a doubtful place, marked as such, helps more than none
    building_cost: float = 4.0  # for a further building, which is rarer than in training
    # A search rarely strays to very thick walls, so the curves do not learn how rare they are.
    thickest_usual_wall: float = 0.3
    thick_wall_cost: float = 20.0  # for each metre more
    # Added to the heights of these terms on a large floor. Its ranking lists seldom hold the truth,
    # so the fit leaves them too flat to lead a search there.
    large_floor_heights: tuple[tuple[str, tuple[float, ...]], ...] = (
        ("SAME_SPAN", (1.2, 1, 0.5, 0, 0)),
        ("IN_LINE", (0.7, 0.6, 0.25, 0, 0)),
        ("DOOR_WIDTHS", (0, -0.2, -0.7, -1.5, -2.5, -2.5, -2.5)),
        ("LONE_DOOR", (-2.5,)),
        ("LONE_OPEN_PLAN", (-2.5,)),
    )
    broken_hint: float = 60.0  # more than geometry can ever offer
    met_hint: float = 8.0  # for a move that meets one
    flat_exit: float = 6.0  # for each door but one that leads from a hinted flat to another room
    min_neighbour_wall: float = 0.55  # shared by rooms that are next to each other


class ClueConfig(NamedTuple):
    """The priors and likelihoods of the clues. Angles are in degrees."""

    weight: float = 1.3  # of their log-odds, since the score's are read at this temperature
    hopeless_prior: float = -2.2  # log-odds, under which a clue is not considered
    # A search tries so many layouts that some agree with a false clue by chance. So a clue that is
    # surely false beforehand must bring this much more evidence for each body; a likely one, less.
    scepticism: float = 0.9
    used: float = 0.8  # the probability from which a clue is said to have been used
    hopeless_move: float = -9.0  # a pose that the clues cost more than this is not tried
    slipped_mates: int = 8  # after so many tries at a door, none that turns a room is made
    # Rooms are square to the axes, set by eye, or turned by a compass; or else meaningless.
    heading_sigmas: tuple[float, ...] = (1.0, 5.0, 12.0)
    heading_priors: tuple[float, ...] = (0.2, 0.06, 0.03)
    squared: float = 0.3  # the prior that they are square, but at any quarter turn
    scattered: float = 0.4  # and that they are at any angle
    skewed_share: float = 0.1  # of rooms, which are not square to their building
    heading_slack: float = 10.0  # beyond three sigmas
    slip_chance: float = 0.06  # that one room was drawn another way up
    sketch_if_upright: float = 0.5  # the prior of a sketch, if headings hold
    sketch_otherwise: float = 0.005
    place_sigma: float = 0.5  # in a usual sketch
    place_prior_rooms: float = 3.0  # that this guess is worth
    place_freedom: float = 4.0  # of Student's t
    place_iterations: int = 3
    large_radius: float = 8.0  # of a room whose place has twice the variance
    small_radius: float = 1.5  # the same, since a small room is put wherever there is space
    place_weight: float = 0.7  # of its log-ratio, since neighbours are displaced together
    least_scale: float = 0.6  # of a sketch; at less, its rooms would lie on each other
    guide_sigma: float = 0.7  # at least, in a beam, which knows the similarity only roughly
    drag_reward: float = 6.0  # in a beam, for putting a dragged room at its drop
    drag_sigmas: float = 4.0  # within which it counts as there
    unmet_drag: float = 10.0  # the cost from which a layout does not meet a drag
    number_prior: float = 0.3  # for each way of numbering
    fewest_numbered: int = 5
    numbered_share: float = 0.6  # of the rooms, which must have numbers of their own
    order_reach: int = 3  # doors apart, past which their order says nothing
    way_out_log_ratio: float = -0.5  # at least, for a door that may lead back the way one came
    # The chances of steps in rank from one door to the next. The rest is spread evenly.
    walk_steps: tuple[tuple[int, float], ...] = (
        (0, 0.05),
        (1, 0.52),
        (2, 0.11),
        (3, 0.05),
        (4, 0.03),
        (5, 0.02),
    )
    side_steps: tuple[tuple[int, float], ...] = ((-2, 0.16), (-1, 0.16), (1, 0.16), (2, 0.16))
    pair_prior: float = 0.9
    symbol_hinge_prior: float = 0.06  # if no door swings out, as when a stock symbol was used
    mark_reliability: float = 0.97  # that the two sides of a door agree, if the clue holds
    flat_reliability: float = 0.99
    door_reliability: float = 0.95
    same_reveal: float = 0.06
    same_height: float = 0.08
    once_prior: float = 0.9
    # How much likelier it is that a door has one side, or two, if each is drawn once.
    once_ratio: float = 1.3
    twice_ratio: float = 0.03
    # Of the difference in width between the two sides of a door: in precise surveys, and in all.
    width_sigmas: tuple[float, ...] = (0.045, 0.015, 0.004)
    usual_width_sigma: float = 0.13
    width_outliers: float = 0.08
    frame_widths: tuple[float, ...] = (0.085, 0.13, 0.175)  # that measuring over a frame may add
    framed_width_sigma: float = 0.015  # in a survey that is precise enough to show its frames
    frame_sigma: float = 0.025
    over_frame_share: float = 0.4  # of doors, which one side and not the other measured so
    frame_prior: float = 0.12  # of each of those widths
    width_prior: float = 0.3  # of each precision
    width_weight: float = 0.6  # of its log-ratios, since doors of one size differ only by errors
    fewest_door_sides: int = 8  # from which a precision can be told
    width_freedom: float = 0.15  # for each body


class AdjustConfig(NamedTuple):
    """The least-squares adjustment. Each sigma is a standard deviation."""

    door_sigma: float = 0.045
    wall_sigma: float = 0.03
    thickness_sigma: float = 0.05  # of one wall, about the plan's usual thickness
    outer_wall_sigma: float = 0.12
    guess_sigma: float = 0.12  # of the usual thickness, about the search's guess
    usual_width_difference: float = 0.035  # between the two sides of a door, in a careful survey
    most_roughness: float = 2.5  # the same in a rough one, as a multiple of that
    usual_partition: float = 0.13  # the prior on the usual thickness, in a rough survey
    partition_sigma: float = 0.05
    thickest_partition: float = 0.2  # a thicker guess is of masonry, and has no such prior
    tape_sigma: float = 0.005
    # Residuals far past this many sigmas are taken for real steps and thick walls. The cutoff
    # tightens with each iteration, so that a poor start cannot hide a true constraint.
    cutoffs: tuple[float, ...] = (5.0, 2.5, 1.5, 1.5)
    # Past the first, a tape may be wrong, so a layout is tried both as it is and pulled to meet it.
    tape_reaches: tuple[float, float] = (0.25, 4.0)
    damping: float = 0.05
    min_door_gap_weight: float = 10.0  # a door holds its rooms together, however thick its wall
    penetration_weight: float = 200.0  # with which overlapping rooms push each other out
    outer_wall_ratio: float = 2.1  # of an outer wall's thickness to an inner one's
    max_outer_wall: float = 0.32  # that this ratio may give


class ReviewConfig(NamedTuple):
    """Choosing a candidate, and saying what is in doubt."""

    stickiness: float = 1.0  # for each body that can stay where an earlier run put it
    # Of the scores. Measuring errors alone can put one of two identical rooms well ahead.
    lowest_temperature: float = 0.9
    # Steepened curves overstate margins, and so do numbers: one out of turn shifts a whole row.
    overstated_temperature: float = 2.5
    stray_confidence: float = 0.12  # under which a room that no door joins is parked
    outbuilding_confidence: float = 0.6  # the same beside a finished plan, where it may stand apart
    rough_confidence: float = 0.7  # at most, for a room that was only estimated
    same_place: float = 0.01  # within which a dragged room has snapped already
    width_mismatch: float = 0.35  # between the two sides of a door, past which it is suspect
    mirror_suspects: int = 2  # rooms that are tried mirrored
    aligned: float = 0.1  # step within which a wall is in line, in choosing those
    blocked_misfit: float = 3.0  # of a room with a blocked door, in choosing those
    mirror_width: int = 6  # of the beam that places one
    mirror_gain: float = 4.5  # in score, from which it is flagged
    near_rival: float = 6.0  # a rival that is this close is named in a note
    question_candidates: int = 40
    max_answers: int = 4
    wall_question_worth: float = 0.7  # beside that of one about a door, whose answer fixes a pose
    min_question_worth: float = 0.01
    question_wall: float = 0.6  # length that two rooms must share, for a question to be asked
    settled_share: float = 0.1  # of a room's doubt, which an answer may leave and still settle it


PROBLEM = ProblemConfig()
CONTACTS = ContactConfig()
BEAM = BeamConfig()
SEARCH = SearchConfig()
DRAGS = DragConfig()
CORRIDORS = CorridorConfig()
SCORE = ScoreConfig()
CLUES = ClueConfig()
ADJUST = AdjustConfig()
REVIEW = ReviewConfig()
