"""Ships the report notebooks inside the package; the rest is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["pricing_nb*"]), "pricing_nb.reports"],
    package_dir={"pricing_nb": "pricing_nb", "pricing_nb.reports": "reports"},
    package_data={"pricing_nb.reports": ["*.ipynb", "*.j2", "*.ini"]},
)
