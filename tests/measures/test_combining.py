import pickle
from decimal import Decimal
from math import comb

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fsxr
from fsxr.analysis.diversity import diversity_weights
from fsxr.measures import aggregation
from fsxr.measures.aggregation import RULES

SCORES = np.random.default_rng(0).integers(0, 12, (4, 30))


def test_rules_use_mid_ranks(ranked):
    ranks, mid = ranked(SCORES, "ranker"), scipy.stats.rankdata(-SCORES, axis=1)
    plain = {"mean_rank": np.mean, "median": np.median, "best": np.min}
    for rule, statistic in (plain | {"geometric_mean": scipy.stats.gmean}).items():
        assert_allclose(fsxr.consensus(ranks, rule), -statistic(mid, axis=0))
    replicates = ranks.rename(ranker="replicate")
    votes = fsxr.consensus(replicates, "votes", "replicate", top=7)
    assert_allclose(votes, fsxr.histogram(replicates, 7))


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "rra"])
def test_a_weight_repeats_a_ranking(ranked, rule):
    weighted = fsxr.consensus(ranked(SCORES, "ranker"), rule, weights=[3, 0, 1, 2])
    assert_allclose(weighted, fsxr.consensus(ranked(SCORES[[0, 0, 0, 2, 3, 3]], "ranker"), rule))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("weights", ["equal", [1, 2, 3, 4]])
def test_neither_strips_nor_the_type_of_ranks_change_a_rule(ranked, monkeypatch, rule, weights):
    ranks = ranked(SCORES, "ranker")
    whole = fsxr.consensus(ranks, rule, weights=weights, top=7).values
    monkeypatch.setattr(aggregation, "_STRIP", 1)
    assert_allclose(fsxr.consensus(ranks.astype(np.uint8), rule, weights=weights, top=7), whole)


def test_weights_go_by_name_and_have_no_scale(ranked):
    ranks = ranked(SCORES, "ranker").assign_coords(ranker=list("abcd"))
    named = xr.DataArray([0, 7, 7, 7], {"ranker": list("dcba")})
    for weights in (named, named.to_series(), named.to_series().to_dict()):
        assert_allclose(
            fsxr.consensus(ranks, "rra", weights=weights), fsxr.consensus(ranks[:3], "rra")
        )
    leaning = fsxr.consensus(ranks, "rra", weights=[1e6, 1, 1, 1])
    assert_allclose(leaning, fsxr.consensus(ranks[:1], "rra"), atol=1e-3)


def test_rra_is_exact_for_hundreds_of_lists(ranked):
    m, p = 600, 200
    scores = np.random.default_rng(0).normal(size=(m, p)) + np.r_[9, 6, 3, np.zeros(p - 3)]
    ranks = ranked(scores, "replicate")
    ours = fsxr.consensus(ranks, "rra", "replicate").values
    for feature in range(4):
        places = np.sort(ranks.values[:, feature])
        tails = [
            sum(comb(m, i) * x**i * (1 - x) ** (m - i) for i in range(j, m + 1))
            for place in np.unique(places[places < p])
            for x, j in [(Decimal(int(place)) / p, int((places <= place).sum()))]
        ]
        assert ours[feature] == pytest.approx(
            -float((m * min(tails)).log10()), rel=1e-10, abs=1e-10
        )
    assert ours[0] > 1000


def test_rra_finds_nothing_in_a_tied_tail(ranked):
    scores = np.zeros((100, 50))
    scores[:, 0] = 1
    rra = fsxr.consensus(ranked(scores, "ranker"), "rra").values
    assert rra[0] > 100
    assert (rra[1:] < 0).all()


def test_masks_vote_for_what_they_hold():
    masks = xr.DataArray(np.array([[1, 1, 1, 0], [1, 0, 0, 0]], bool), dims=("ranker", "feature"))
    assert_allclose(fsxr.consensus(masks, "votes"), [0.5, 0.25, 0.25, 0])
    assert_allclose(fsxr.histogram(masks.rename(ranker="replicate")), [0.5, 0.25, 0.25, 0])
    assert_allclose(fsxr.consensus(masks), [-1.5, -2.5, -2.5, -3.5])
    assert_allclose(fsxr.redundancy(masks)[0, 1], 3**-0.5)


def test_near_copies_count_as_about_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 2000))[[0, 0, 0, 0, 1, 2]] + 0.05 * rng.normal(size=(6, 2000))
    weights = diversity_weights(scores, 100)
    assert weights.sum() == pytest.approx(1)
    assert_allclose([weights[:4].sum(), *weights[4:]], 1 / 3, atol=0.02)
    assert_allclose(diversity_weights(scores[::-1], 100), weights[::-1], atol=1e-9)


def test_ties_earn_no_weight():
    scores = np.random.default_rng(0).normal(size=(4, 500))
    scores[0], scores[1] = 0, np.arange(500) > 4
    weights = diversity_weights(scores, 20)
    assert weights[0] == 0
    assert weights[1] < 0.05
    assert_allclose(diversity_weights(np.zeros((2, 9)), 3), 0.5)


MEMBERS = ["chi2", "info_gain", "relieff", "fisher"]


@pytest.mark.parametrize("copied", MEMBERS)
def test_a_copy_of_a_member_changes_only_the_plain_ensemble(genes, copied):
    def change(weights):
        pair = [fsxr.Ensemble(m, weights=weights, top=20) for m in (MEMBERS, [*MEMBERS, copied])]
        before, after = fsxr.score(genes, pair).values
        return np.abs(after / before - 1).max()

    assert change("diverse") < 1e-4
    assert change("equal") > 0.01


def test_an_ensemble_is_the_consensus_of_its_members(genes):
    members = ["chi2", "fisher", "info_gain", fsxr.Histogram("fisher", n=5)]
    draws = fsxr.resample(genes, 2, 0.8)
    ranks = fsxr.rank(fsxr.score(genes, members, draws))
    settings = [{"rule": "median", "weights": "equal"}, {"rule": "votes", "weights": "diverse"}]
    scores = fsxr.score(genes, [fsxr.Ensemble(members, **given) for given in settings], draws)
    assert_array_equal(scores, [fsxr.consensus(ranks, **given) for given in settings])


def test_ensembles_of_functions_that_look_alike_stay_apart(genes):
    def constant(scores):
        return lambda X, y: scores

    rising = np.arange(200.0)
    pair = [fsxr.Ensemble([constant(sign * rising)], name=str(sign)) for sign in (1, -1)]
    assert fsxr.score(genes, pair).argmax("feature").values.tolist() == [199, 0]


def test_an_ensemble_goes_wherever_a_ranker_goes(genes):
    ensemble = pickle.loads(pickle.dumps(fsxr.Ensemble(MEMBERS)))
    assert hash(ensemble) == hash(fsxr.Ensemble(MEMBERS))
    rankers = [ensemble, fsxr.Histogram(ensemble, n=5), fsxr.Ensemble([ensemble, "one_r"])]
    accuracy = fsxr.evaluate(genes, rankers, 10, resamples=fsxr.folds(genes, 3), pooled=True)
    assert (accuracy.sel(metric="accuracy") > 0.8).all()


def test_an_ensemble_ignores_the_order_of_columns(genes):
    shuffled = genes.isel(feature=np.random.default_rng(0).permutation(200))
    ours, theirs = (fsxr.rank(fsxr.score(data, fsxr.Ensemble())) for data in (genes, shuffled))
    assert_array_equal(ours, theirs.sel(feature=ours.feature))


def test_an_ensemble_is_named_and_checked(genes):
    assert fsxr.Ensemble().name == "Ensemble"
    assert fsxr.Ensemble(["chi2"], weights="equal").name == "Ensemble(chi2, weights='equal')"
    assert fsxr.Ensemble(name="a").identity != fsxr.Ensemble(name="a", top=5).identity
    for given in (
        {"rankers": []},
        {"rankers": ["chi"]},
        {"rule": "x"},
        {"weights": [1]},
        {"top": 0},
    ):
        with pytest.raises(fsxr.InputError):
            fsxr.Ensemble(**given)
    with pytest.raises(fsxr.InputError, match="top 500"):
        fsxr.score(genes, fsxr.Ensemble(top=500))
