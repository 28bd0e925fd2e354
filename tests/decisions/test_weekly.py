"""The weekly loop in a small Shopify shop: export, reprice, import, sell."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import pricing_nb as pn
from pricing_nb.tables.log import read_runs, read_shelves


def small_shop(**options):
    return pn.SimulatedShopify(
        **{"products": 48, "weeks": 30, "rate": 2, "repriced": False} | options
    )


def run(shop, log, rules=None, orders=None, export=None, imports=True, **options):
    export = shop.products() if export is None else export
    sales = pn.read_sales(shop.orders() if orders is None else orders, export=export, log=log)
    rules = pn.Rules(vat=0.2, **(rules or {}))
    proposal = pn.reprice(pn.DemandModel().fit(sales), rules, export=export, log=log, **options)
    proposal.log(log, sales)
    upload = pn.prepare_upload(proposal, export, vat="included")
    assert upload.table.sent.all()
    if imports:
        shop.load(upload.imports["upload"])
    return proposal


def by_sku(shop, proposal, column):
    return proposal.table.set_index("product")[column].reindex(shop.shelf.sku).to_numpy()


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """Thirteen weeks in a shop whose buyers hardly mind the price, which tempts a ratchet."""
    shop, log = small_shop(elasticity=-1.1, curve="linear"), tmp_path_factory.mktemp("a") / "log.db"
    prices, proposals, states = [shop.shelf.price.to_numpy()], [], []
    for _ in range(13):
        states.append(deepcopy(shop))
        proposals.append(run(shop, log))
        prices.append(shop.shelf.price.to_numpy())
        shop.sell()
    return shop, log, np.array(prices), proposals, states


def test_prices_stay_near_the_sellers_own_and_earn(loop):
    shop, _, prices, _, _ = loop
    assert 0.15 < np.abs(prices / prices[0] - 1).max() <= 0.2 + 1e-9
    assert shop.profit(prices[-1], shop.week) > 1.05 * shop.profit(prices[0], shop.week)


def test_a_further_step_waits_four_weeks(loop):
    _, _, prices, proposals, _ = loop
    for own in prices.T:
        weeks = np.flatnonzero(np.diff(own))
        for last, week in pairwise(weeks):
            is_back = abs(own[week + 1] - own[0]) < abs(own[week] - own[0])
            assert week - last >= 4 or is_back or own[week] == own[0]
    assert (proposals[1].table.bound_by == "waiting").mean() > 0.5


def test_the_current_price_is_the_exports(loop):
    shop, _, prices, proposals, _ = loop
    for listed, proposal in zip(prices, proposals, strict=False):
        shown = by_sku(shop, proposal, "current_price")
        assert np.array_equal(shown, np.where(shop.shelf.stock > 0, listed, np.nan), equal_nan=True)


def test_the_prices_look_like_the_sellers(loop):
    shop, _, prices, _, _ = loop
    ranks = [pd.Series(each).groupby(shop.shelf["item"]).rank(method="dense") for each in prices]
    assert all(each.equals(ranks[0]) for each in ranks) and ranks[0].max() > 1
    assert set((prices % 1).round(2).ravel()) == {0.99}


def test_the_log_gives_the_price_history(loop):
    shop, log, prices, _, _ = loop
    sales = pn.read_sales(shop.orders(), export=shop.products(), log=log)
    since = sales[sales.date >= shop.mondays[30]]
    week, variant = (
        shop.mondays.get_indexer(since.date),
        pd.Index(shop.shelf.sku).get_indexer(since["product"]),
    )
    assert np.allclose(since.regular_price, prices[week - 29, variant])
    assert np.allclose(since.own_price, prices[0, variant])
    assert not since.discount[shop.sale[week] == 0].any()
    assert read_shelves(log).groupby("date").size().tolist() == [len(shop.shelf)] * 13


def test_the_scorecard_holds_the_truth_however_the_sales_come(loop):
    shop, log, prices, _, _ = loop
    truth = sum(
        shop.profit(price, week, True) - shop.profit(prices[0], week, True)
        for week, price in enumerate(prices[1:], 30)
    )
    card = pn.scorecard(log, pn.read_sales(shop.orders(), export=shop.products(), log=log))
    assert card.totals["low"] < truth < card.totals["high"]
    assert card.table.live.equals(card.table.changes)
    assert (card.table.verdict == "too early to tell").equals(card.table.weeks < 4)
    for sales in (shop.orders(), pn.read_sales(shop.orders(), export=shop.products())):
        other = pn.scorecard(log, sales).totals
        assert card.totals["low"] < other["earned"] < card.totals["high"]


def test_a_past_week_is_replayed_as_it_was(loop, tmp_path):
    _, log, _, proposals, states = loop
    (copy := tmp_path / "log.db").write_bytes(log.read_bytes())
    for week in (0, 4):
        assert run(states[week], copy, imports=False).table.equals(proposals[week].table)
    assert len(read_runs(copy)) == 13


def test_a_rolling_export_still_knows_the_sellers_own_price(loop, tmp_path):
    shop, log, prices, _, _ = loop
    (copy := tmp_path / "log.db").write_bytes(log.read_bytes())
    orders = shop.orders()
    orders = orders[orders["Created at"] >= str(shop.mondays[35])].reset_index(drop=True)
    proposal = run(shop, copy, orders=orders, imports=False)
    sells = by_sku(shop, proposal, "units") > 0
    assert np.array_equal(by_sku(shop, proposal, "own_price")[sells], prices[0, sells])
    card = pn.scorecard(log, orders, export=shop.products())
    truth = sum(
        shop.profit(price, week, True) - shop.profit(prices[0], week, True)
        for week, price in enumerate(prices[6:], 35)
    )
    assert card.totals["low"] < truth < card.totals["high"] and "not counted" in card.notes[0]


def test_another_shop_with_the_same_catalogue_is_not_mixed_in(loop, tmp_path):
    _, log, _, _, states = loop
    (copy := tmp_path / "log.db").write_bytes(log.read_bytes())
    twin = deepcopy(states[0])
    twin._lines, twin.week = [], 0
    for _ in range(40):
        twin.sell()
    alone = run(twin, tmp_path / "own.db", imports=False)
    assert run(twin, copy, imports=False).table.equals(alone.table)
    assert pn.scorecard(copy, twin.orders()).table.verdict.tolist() == ["not imported"]


def test_daily_runs_move_no_more_than_one_run(tmp_path):
    shop, log, rules = small_shop(), tmp_path / "log.db", {"max_changes": 20}
    assert run(shop, log, rules).table.change.any()
    shop.sell()
    orders = shop.orders()
    for day in (1, 3):
        so_far = orders[orders["Created at"] < str(shop.mondays[30] + pd.Timedelta(days=day))]
        assert not run(shop, log, rules, so_far).table.change.any()


def test_an_upload_that_was_imported_late_is_dated_by_the_orders(tmp_path):
    shop, log = small_shop(), tmp_path / "log.db"
    first, late = shop.shelf.price.to_numpy(), deepcopy(shop)
    run(shop, log)
    for week in range(4):
        late.shelf["price"] = first if week < 2 else shop.shelf.price
        late.sell()
    sales = pn.read_sales(late.orders(), export=late.products(), log=log)
    assert sales.date[sales.decided_in == 1].min() == shop.mondays[32]


def test_thin_evidence_is_met_with_a_labelled_draw(tmp_path):
    shop = small_shop()
    table = (proposal := run(shop, tmp_path / "log.db", imports=False)).table
    drawn = table[table.drawn]
    assert {"raise", "lower"} <= set(drawn.action) and "test" not in set(table.action)
    assert drawn.reason.str.contains("drawn at random").all() and drawn.learning_cost.sum() > 0
    listed = pn.prepare_upload(proposal, shop.products(), vat="included").table
    assert set(listed["product"][listed.drawn]) == set(drawn["product"])
    assert any("Set explore = no" in note for note in proposal.notes)
    signs = np.sign(table.change[table.change != 0]).groupby(table["name"].str.split(" - ").str[0])
    assert signs.nunique().max() == 1
    quiet = run(shop, tmp_path / "log.db", imports=False, explore=False).table
    assert not quiet.drawn.any() and set(quiet.action) == {"test"}


def test_a_change_that_lost_money_is_undone(tmp_path):
    shop, log = small_shop(elasticity=-4, rate=6), tmp_path / "log.db"
    first = shop.shelf.price.to_numpy()
    export = shop.products()
    sales = pn.read_sales(shop.orders(), export=export)
    half = dict.fromkeys(
        shop.shelf.sku[(shop.shelf["item"] % 2 == 0) & (shop.shelf.stock > 0)], -0.5
    )
    mistaken = pn.DemandModel(elasticities=half).fit(sales)
    proposal = pn.reprice(mistaken, pn.Rules(vat=0.2, max_change=0.2), export=export, explore=False)
    proposal.log(log, sales)
    shop.shelf["price"] = np.fmax(by_sku(shop, proposal, "price"), first)
    raised = shop.shelf.price.to_numpy() > first
    shop.sell(), shop.sell()
    table = run(shop, log).table
    assert table.reason[table.undone].str.contains("our change from your price").all()
    assert (shop.shelf.price.to_numpy() == first)[raised].mean() > 0.7


def test_the_seller_has_the_last_word_on_a_price(tmp_path):
    shop, log = small_shop(), tmp_path / "log.db"
    run(shop, log)
    shop.sell()
    mine = (shop.shelf["item"] == 0).to_numpy()
    shop.shelf.loc[mine, "price"] += 15
    listed = shop.shelf.price.to_numpy()
    assert np.array_equal(by_sku(shop, run(shop, log), "own_price")[mine], listed[mine])


def test_what_cannot_be_bought_is_left_out_and_a_size_follows_its_product(tmp_path):
    shop = small_shop()
    several = shop.shelf["item"][shop.shelf["item"].duplicated() & (shop.shelf.stock > 0)].unique()
    shelf, item = shop.shelf, shop.shelf["item"]
    shelf.loc[item == several[0], "stock"] = 0
    shelf.loc[item == several[1], "status"] = "draft"
    shelf.loc[last := shelf.index[item == several[2]][1], "stock"] = 0
    orders = shop.orders()
    names = ["Lineitem sku", "Lineitem name"]
    sibling = orders.loc[orders["Lineitem sku"] == shelf.sku[last - 1], names].iloc[0]
    orders.loc[orders["Lineitem sku"] == shelf.sku[last], names] = sibling.tolist()
    rules = {"products": {shelf.sku[last]: {"floor": shelf.price[last] + 1}}}
    price = by_sku(shop, run(shop, tmp_path / "log.db", rules, orders, imports=False), "price")
    assert np.isnan(price[item.isin(several[:2])]).all()
    assert price[last] == price[last - 1] > shelf.price[last]


def test_a_running_sale_is_todays_price_and_is_left_alone(tmp_path):
    shop = small_shop()
    export, on_sale = shop.products(), (shop.shelf["item"] == 0).to_numpy()
    export.loc[on_sale, "Variant Compare At Price"] = export["Variant Price"]
    export.loc[on_sale, "Variant Price"] = "9.99"
    proposal = run(shop, tmp_path / "log.db", export=export, imports=False)
    for column, expected in {"current_price": 9.99, "price": 9.99, "bound_by": "on_sale"}.items():
        assert set(by_sku(shop, proposal, column)[on_sale]) == {expected}


@pytest.mark.parametrize("weeks", [0, 1, 3])
def test_a_vendors_rise_in_cost_is_noticed_and_passed_on(tmp_path, weeks):
    shop, log = small_shop(), tmp_path / "log.db"
    shelf = shop.shelf.copy()
    run(shop, log, imports=False)
    theirs = ((shelf.vendor == "Tin Roof") & (shelf.stock > 0)).to_numpy()
    shop.shelf["cost"] = (shelf.cost * np.where(theirs, 1.15, 1)).round(2)
    for _ in range(weeks):
        shop.sell()
        found = run(shop, log, imports=False).findings.table
        assert set(found["product"]) == set(shelf.sku[theirs])
    proposal = run(shop, log, {"only": {"Vendor": "Tin Roof"}, "keep_margin": True})
    rise = (shop.shelf.price - shelf.price * 1.15).to_numpy()
    assert (rise[theirs] > -0.03).all() and (rise[theirs] < 1.03).all()
    assert (shop.shelf.price == shelf.price)[~theirs].all()
    assert "margin before the cost rose" in proposal.table.reason[0]

    kept = shop.shelf.price.to_numpy()
    shop.sell()
    later = run(shop, log)
    assert np.array_equal(by_sku(shop, later, "own_price")[theirs], kept[theirs])
    assert set(by_sku(shop, later, "bound_by")[theirs]) == {"waiting"}


def test_a_drawn_price_costs_nothing_where_it_is_the_best_guess(loop):
    table = loop[3][0].table
    free = table.reason.str.contains("the best guess too")
    assert free.any() and (table.learning_cost[free] == 0).all()
    assert (table.learning_cost[table.drawn & ~free] > 0).any()


def test_only_without_an_export_is_the_last_price_taken_for_a_promotion():
    shop = small_shop()
    orders, export = shop.orders(), shop.products()
    last = orders["Created at"] >= str(shop.mondays[29].date())
    cut = last & orders["Lineitem sku"].isin(shop.shelf.sku[:20])
    orders.loc[cut, "Lineitem price"] = (orders["Lineitem price"][cut] * 0.8).round(2)
    for given, is_said in [(None, True), (export, False)]:
        demand = pn.DemandModel().fit(pn.read_sales(orders, export=given))
        table = pn.reprice(demand, pn.Rules(vat=0.2), "revenue", export=given).table
        assert table.reason.str.contains("taken for a promotion").any() == is_said


def after_one_upload(tmp_path, weeks, **options):
    shop, log = small_shop(**options), tmp_path / "log.db"
    first, changes = shop.shelf.price.to_numpy(), run(shop, log).table.change.ne(0).sum()
    for _ in range(weeks):
        shop.sell()
    return shop, log, first, changes


def test_an_upload_that_came_and_went_between_two_runs_is_counted(tmp_path):
    shop, log, first, changes = after_one_upload(tmp_path, 5)
    shop.shelf["price"] = first
    shop.sell(), shop.sell()
    (row,) = pn.scorecard(log, shop.orders(), export=shop.products()).table.itertuples()
    assert row.live >= changes - 1 and row.weeks == 5  # one size has never sold


def test_recent_cuts_are_no_promotion_without_todays_export(tmp_path):
    shop, log, _, changes = after_one_upload(tmp_path, 3, elasticity=-3)
    for sales in (shop.orders(), pn.read_sales(shop.orders(), export=shop.products())):
        (row,) = pn.scorecard(log, sales).table.itertuples()
        assert (row.live, row.weeks) == (changes, 3)


@pytest.mark.parametrize("change", ["new titles", "new SKUs", "new options"])
def test_a_renamed_product_keeps_its_past(tmp_path, change):
    shop, log = small_shop(), tmp_path / "log.db"
    first, skus = shop.shelf.price.to_numpy(), shop.shelf.sku.copy()
    shop.shelf["sku"] = ""
    changes = run(shop, log).table.change.ne(0).sum()
    shop.sell()
    before, handles = shop.orders(), shop.products().Handle
    if change == "new titles":
        shop.shelf["title"] = "Organic " + shop.shelf.title
    elif change == "new options":
        shop.shelf["size"] = shop.shelf["size"].replace({"XS": "Tiny", "S": "Small"})
    else:
        shop.shelf["sku"] = skus
    shop.sell()
    orders = pd.concat([before, shop.orders()[len(before) :]])
    export = shop.products().assign(Handle=handles)
    assert pn.scorecard(log, orders, export=export).table.live.tolist() == [changes]
    table = run(shop, log, orders=orders, export=export, imports=False).table
    assert sorted(table.own_price) == sorted(first[shop.shelf.stock > 0])


def test_a_cut_under_a_price_for_show_is_the_sellers_own(tmp_path):
    shop, log = small_shop(elasticity=-1), tmp_path / "log.db"

    def week(**options):
        export = shop.products().assign(**{"Variant Compare At Price": "199.00"})
        proposal = run(shop, log, export=export, **options)
        shop.sell()
        return proposal

    week(imports=False)
    shop.shelf["price"] -= 0.5
    mine = shop.shelf.price.to_numpy()
    week(imports=False), week(), week()
    own = by_sku(shop, week(), "own_price")
    assert (shop.shelf.price > mine).any() and np.nanmax(np.abs(own - mine)) < 0.005


def test_a_log_that_began_without_an_export_keeps_its_past(tmp_path):
    shop, log = small_shop(elasticity=-1), tmp_path / "log.db"
    first, export = shop.shelf.price.to_numpy(), shop.products()
    sales = pn.read_sales(shop.orders(), export=export)
    proposal = pn.reprice(pn.DemandModel().fit(sales), pn.Rules(vat=0.2))
    proposal.log(log, sales)
    shop.shelf["price"] = np.fmax(by_sku(shop, proposal, "price"), first)
    for weeks in (4, 1):
        for _ in range(weeks):
            shop.sell()
        own = by_sku(shop, run(shop, log, imports=False), "own_price")
        assert (own == first)[~np.isnan(own)].mean() > 0.97


def test_an_export_that_is_older_than_the_orders_moves_nothing(tmp_path):
    shop, log = small_shop(), tmp_path / "log.db"
    stale = shop.products()
    changes = run(shop, log).table.change.ne(0).sum()
    shop.sell(), shop.sell()
    proposal = run(shop, log, export=stale, imports=False)
    assert not proposal.table.change.any() and "older than the orders" in " ".join(proposal.notes)
    (live,) = pn.scorecard(log, shop.orders(), export=shop.products()).table.live
    assert live >= changes - 1


def test_a_deep_sale_under_a_price_for_show_is_held(tmp_path):
    shop, log = small_shop(), tmp_path / "log.db"
    for week in range(3):
        export = shop.products().assign(**{"Variant Compare At Price": "199.00"})
        table = run(shop, log, export=export, imports=False).table
        if not week:
            shop.shelf["price"] = (0.8 * shop.shelf.price).round(2)
        shop.sell()
    assert (table.bound_by == "on_sale").mean() > 0.95 and not table.change.any()


def test_the_picture_adds_up_a_products_variants(loop):
    proposal = loop[3][0]
    axes = proposal.plot(most=1000)
    bars = [bar.get_width() for bar in axes.patches]
    assert len(bars) < proposal.table.change.ne(0).sum() / 2
    assert sum(bars) == pytest.approx(proposal.table.query("change != 0").profit_change.sum())
