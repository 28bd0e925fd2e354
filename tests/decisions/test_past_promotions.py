"""The review: what it finds, what it adds up, and what it cannot know."""

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn

DATES = pd.date_range("2025-01-06", periods=50, freq="7D")
BLACK_FRIDAY = 46


def shop(discounts, lift=lambda discount: (1 - discount) ** -2.5, peak=1, cost=4.0, **columns):
    """Twelve products at 10.00 in two categories. `discounts` has rows, weeks and a depth."""
    discount = np.zeros((12, len(DATES)))
    for rows, weeks, depth in discounts:
        discount[np.ix_(np.arange(12)[rows], weeks)] = depth
    mean = 60 * lift(discount) * np.where(np.arange(len(DATES)) == BLACK_FRIDAY, peak, 1)
    cells = {
        "units": np.random.default_rng(0).poisson(mean),
        "price": 10 * (1 - discount),
        **columns,
    }
    sales = pd.DataFrame({name: each.ravel() for name, each in cells.items()})
    return sales.assign(
        date=np.tile(DATES, 12),
        product=np.repeat([f"P{each:02}" for each in range(12)], len(DATES)),
        category=np.repeat(["Tea", "Toys"], 6 * len(DATES)),
        regular_price=10.0,
        cost=cost,
    )


def review_of(sales, *given, **options):
    return pn.review_promotions(pn.DemandModel().fit(sales), *given, **options)


ALL, TEA = slice(None), slice(6)
MIXED = [
    (ALL, [8], 0.2),
    (TEA, [16, 17], 0.1),
    (ALL, [26], 0.4),
    ([7], [34], 0.3),
    ([9], [34], 0.3),
]


@pytest.fixture(scope="module")
def demand():
    return pn.DemandModel().fit(shop(MIXED, cost=2.0))


@pytest.fixture(scope="module")
def review(demand):
    return pn.review_promotions(demand)


def test_the_same_deal_on_many_products_is_one_promotion(review):
    table = review.table
    assert table.covers.tolist() == ["the whole shop", "Tea", "the whole shop", "P07", "P09"]
    assert table["product"].fillna("").tolist() == ["", "", "", "P07", "P09"]
    assert table.start.tolist() == list(DATES[[8, 16, 26, 34, 34]])
    assert table.end.tolist() == list(DATES[[8, 17, 26, 34, 34]])


def test_a_sale_from_wednesday_to_tuesday_is_one_promotion():
    ragged = [([row], [week], 0.05 + 0.04 * row) for row in range(5) for week in (19, 21)]
    table = review_of(shop([(TEA, [20], 0.3), *ragged])).table
    assert table[["covers", "start", "end"]].to_numpy().tolist() == [["Tea", DATES[19], DATES[21]]]
    assert table.depth.item() == pytest.approx(0.3)


def test_the_figures_are_the_truth_and_add_up(review):
    table = review.table
    lift = (1 - table.depth) ** -2.5
    truth = 60 * np.array([12, 12, 12, 1, 1]) * (lift * (8 - 10 * table.depth) - 8)
    assert truth.between(table.low, table.high).sum() >= 4
    assert table.lift.to_numpy() == pytest.approx(lift - 1, rel=0.25)
    assert table.given_away.to_numpy() == pytest.approx(table.units * 10 * table.depth)
    parts = "gross_lift - given_away - taken_from_others - borrowed_from_later"
    assert table.eval(parts).to_numpy() == pytest.approx(table.profit_change)
    assert review.split["net change"] == pytest.approx(table.profit_change.sum())
    assert table.taken_from_others[:3].abs().max() < 1e-6
    assert set(table.verdict[[0, 2]]) == {"paid"}
    needed = 8 / (8 - 10 * table.depth) - 1
    assert table.break_even_lift.between(0.9 * needed, 1.3 * needed).all()


def test_vat_fees_and_funding_count(demand, review):
    taxed = pn.review_promotions(demand, pn.Rules(vat=0.25), promotion_cost=10).table
    assert taxed.running_costs.tolist() == [120, 120, 120, 10, 10]
    assert taxed.vat_and_fees_saved.to_numpy() == pytest.approx(taxed.given_away / 5)
    assert taxed.gross_lift.to_numpy() == pytest.approx(review.table.gross_lift * 6 / 8)
    sales = shop(MIXED)
    funded = review_of(sales.assign(cost=sales.cost - (sales.price == 7))).table
    assert funded.funding.to_numpy() == pytest.approx([0, 0, 0, *funded.units[3:]])


def test_what_is_taken_from_others_and_from_later_is_charged():
    # Categories of under five products, in which the model takes no cut for a sign of a peak.
    cuts = [([each % 12], [1 + 2 * each], 0.3) for each in range(22)]

    def lift(discount):
        on = discount > 0
        others = np.repeat(on.reshape(3, 4, -1).any(1), 4, axis=0) & ~on
        return np.select([on, others, np.roll(on, 1, axis=1)], [2, 0.9, 0.8], 1)

    table = review_of(shop(cuts, lift).assign(category=np.arange(3).repeat(200))).table
    assert table.taken_from_others.mean() == pytest.approx(3 * 6 * 6, rel=0.3)
    assert table.borrowed_from_later.mean() == pytest.approx(12 * 6, rel=0.35)


def test_a_dud_is_not_given_the_others_lift():
    weeks = [6, 12, 18, 24, 30, 36]
    is_real = np.arange(len(DATES)) != 24
    table = review_of(
        shop([(ALL, weeks, 0.2)], lambda depth: (1 - depth * is_real) ** -3, cost=2.0)
    ).table
    assert table.verdict.tolist() == ["paid"] * 3 + ["lost"] + ["paid"] * 2
    assert abs(table.lift[3]) < 0.1


@pytest.mark.parametrize("others", [[10, 22, 34], []])
def test_black_friday_is_not_credited_with_its_peak(others):
    review = review_of(
        shop([(ALL, [*others, BLACK_FRIDAY], 0.25)], lambda depth: (1 - depth) ** -1.5, peak=2)
    )
    table, truth = review.table, 2 * 12 * 60 * (0.75**-1.5 * 3.5 - 6)
    friday = table.iloc[-1]
    assert friday.low < truth < friday.high and friday.verdict != "paid"
    assert "peak" in friday.note and "peak" in repr(review.at_a_glance())
    width = (table.high - table.low) / table.given_away
    assert (width.iloc[-1] > 1.5 * width[:-1]).all() and not table.note[:-1].any()


def test_the_advice():
    deals = [(ALL, [5, 15, 25], 0.15), (ALL, [10, 20, 30], 0.5)]
    weak = np.repeat([[-4], [-0.5]], 6, axis=0)
    lessons = review_of(shop(deals, lambda depth: (1 - depth) ** -3.0, cost=4.5)).lessons
    advice = lessons.set_index("group").advice
    assert advice["15% to 24% off"] == "repeat" and advice["40% off or more"] == "make shallower"
    lessons = review_of(shop(deals[:1], lambda depth: (1 - depth) ** weak)).lessons
    assert lessons.set_index("group").advice[["Tea", "Toys"]].tolist() == ["repeat", "stop"]


def test_a_feature_is_a_promotion():
    feature = np.zeros((12, len(DATES)))
    feature[3, [10, 20, 30]] = 1
    table = review_of(shop([], lambda _: 1 + feature, feature=feature), feature_cost=50).table
    assert table.kind.tolist() == ["feature"] * 3 and not table.given_away.any()
    assert table.profit_change.mean() == pytest.approx(60 * 6 - 50, rel=0.3)


def test_codes_are_found_by_name_in_an_order_export():
    shopify = pn.SimulatedShopify(products=24, weeks=60, rate=2, seed=1)
    demand = pn.DemandModel().fit(pn.read_sales(shopify.orders(), export=shopify.products()))
    table = pn.review_promotions(demand, pn.Rules(vat=0.2)).table
    codes = table[table.kind == "code"]
    assert list(codes.start) == list(shopify.mondays[:60][shopify.sale[:60] > 0])
    assert {"BLACKFRIDAY"} < set(codes.promotion) <= {"BLACKFRIDAY", "SALE15", "SALE20"}
    with pytest.raises(pn.PricingError, match="Set vat = 20%"):
        pn.review_promotions(demand)


def test_without_costs_nothing_is_said_to_have_paid():
    demand = pn.DemandModel().fit(shop(MIXED).drop(columns="cost"))
    review = pn.review_promotions(demand)
    assert review.table.profit_change.isna().all() and "paid" not in set(review.table.verdict)
    assert (review.table.revenue_change > 0).all() and "no costs" in repr(review.at_a_glance())
    assert "paid" in set(pn.review_promotions(demand, margin="80%").table.verdict)


def test_no_promotion_gets_one_message():
    review = review_of(shop([]))
    assert review.table.empty and {"promotion", "profit_change", "verdict"} < set(review.table)
    assert len(review.headline) == 1 and "hold no promotion" in repr(review)


def test_placebo_weeks_show_nothing(data_dir):
    rows = pd.read_parquet(data_dir / "sales/orange_juice.parquet")
    review = review_of(rows[rows.store.isin(rows.store.unique()[:3])])
    placebo = review.placebo().table
    assert len(placebo) > 30 and abs(placebo.sold.sum() / placebo.expected.sum() - 1) < 0.1
    assert ((placebo.low > 0) | (placebo.high < 0)).mean() < 0.2
    assert review.table.units.sum() > 1.8 * review.table.baseline.sum()
