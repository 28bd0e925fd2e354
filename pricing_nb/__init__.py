"""A pricing workbook. Names load on first use, so importing the package imports no booster."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "PricingError": "core.errors",
    "say": "core.results",
    "attempt": "core.results",
    "XNGBRegressor": "learning.xngboost",
    "PriceModel": "prices.model",
    "read_items": "prices.items",
    "describe_prices": "prices.overview",
    "compare": "prices.comparison",
    "tune": "prices.comparison",
    "used_goods": "prices.used_goods",
    "DemandModel": "demand.model",
    "Rules": "decisions.rules",
    "read_rules": "decisions.rule_files",
    "parse_rules": "decisions.rule_files",
    "check_prices": "decisions.checker",
    "reprice": "decisions.repricing",
    "scorecard": "decisions.repricing.scorecard",
    "what_if": "decisions.scenarios.what_if",
    "design_trial": "decisions.trial_design",
    "measure_trial": "decisions.trials.analysis",
    "list_trials": "decisions.trials.trial",
    "simulate_trial": "workbook.simulated_trial",
    "read_log": "tables.log",
    "prepare_upload": "decisions.uploads.upload",
    "prepare_rollback": "decisions.uploads.rollback",
    "upload_quotes": "decisions.uploads.quotes",
    "ListingScorer": "listings.scorer",
    "listing_table": "listings.history",
    "describe_listings": "listings.overview",
    "compare_listings": "listings.comparison",
    "fit_formula": "listings.searches",
    "correlation_landscape": "listings.landscapes",
    "simulate_listings": "simulation.listings",
    "simulate_listing_orders": "simulation.listings",
    "backtest_demand": "demand.backtest",
    "price_memory": "demand.memory",
    "compare_levels": "demand.granularity",
    "plan_discounts": "decisions.promotions.plan_discounts",
    "review_promotions": "decisions.promotions.review",
    "plan_clearance": "decisions.clearance.plan_clearance",
    "Offer": "decisions.promotions.offers",
    "ascend_discounts": "decisions.promotions.ascent",
    "run_groups": "workbook.distributed.groups",
    "run_batches": "workbook.distributed.batches",
    "load": "workbook.load",
    "fit_or_reuse": "workbook.refits",
    "Outputs": "workbook.outputs",
    "simulate_catalogue": "simulation.catalogue",
    "simulate_used_bikes": "simulation.used",
    "simulate_shop": "simulation.shop",
    "SimulatedShopify": "simulation.shopify",
    "read_table": "tables.read",
    "read_catalogue": "tables.catalogue",
    "read_sales": "tables.sales",
    "reconciliation_of": "tables.sales",
    "describe_inputs": "demand.inputs",
    "write_table": "tables.write",
    "reading_of": "tables.reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
