"""Predicts an asset's next return from its last ten, for several assets.

The CSV file is synthetic, and its returns are far more predictable than real
ones. It has weekends, a week's closure, a missing price and a late listing.
"""

import pathlib
import tempfile
from typing import Any

import keras
import numpy as np
import pandas as pd

import tf_sliding as tfs

HISTORY = 10
TEST_BEGINS = "2023-07-01"
INPUTS, TARGET = tfs.at("change", range(1 - HISTORY, 1)), tfs.at("change", 1)


def write_prices(folder: pathlib.Path) -> pathlib.Path:
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2021-01-01", "2023-12-31")
    days = days[(days < "2022-03-07") | (days > "2022-03-11")]
    assets = []
    for asset, listed in {
        "ALDER": days[0],
        "BIRCH": days[0],
        "CEDAR": "2022-09-01",
    }.items():
        dates = days[days >= listed]
        changes = np.convolve(rng.normal(0, 0.01, len(dates)), [1, 0.6, 0.3])[:-2]
        assets.append(
            pd.DataFrame(
                {"date": dates, "asset": asset, "price": 100 * np.cumprod(1 + changes)}
            )
        )
    table = pd.concat(assets, ignore_index=True).sort_values("date", kind="stable")
    table.loc[
        (table["asset"] == "BIRCH") & (table["date"] == "2023-09-13"), "price"
    ] = np.nan
    table.to_csv(folder / "prices.csv", index=False, float_format="%.4f")
    return folder / "prices.csv"


def read_prices(path: pathlib.Path) -> pd.DataFrame:
    """Returns the prices, with each day's return in percent as `change`."""
    table = pd.read_csv(path, parse_dates=["date"], date_format="ISO8601")
    before = table.sort_values("date").groupby("asset")["price"].shift()
    return table.assign(change=100 * (table["price"] / before - 1))


def windows(table: pd.DataFrame, select: Any, period: pd.Series) -> tfs.TableWindows:
    # A weekend is no gap, and a longer closure is one.
    return tfs.from_table(
        table,
        select,
        key="asset",
        time="date",
        max_gap="3D",
        dropna=True,
    ).where(anchors=period, targets=period)


def evaluate(model: keras.Model, table: pd.DataFrame) -> pd.DataFrame:
    """Returns a prediction for each asset and date of the test period."""
    select = {
        "inputs": INPUTS,
        "asset": tfs.at("asset", 0),
        "date": tfs.at("date", 1),
        "change": TARGET,
    }
    results = []
    for batch in (
        windows(table, select, table["date"] >= TEST_BEGINS)
        .batch(256)
        .as_numpy_iterator()
    ):
        predicted = model.predict_on_batch(batch.pop("inputs"))[:, 0]
        results.append(pd.DataFrame(batch).assign(predicted=predicted))
    result = pd.concat(results, ignore_index=True)
    return result.assign(
        asset=result["asset"].str.decode("utf-8"),
        date=pd.to_datetime(result["date"], unit="ns"),
    )


def main() -> None:
    keras.utils.set_random_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        table = read_prices(write_prices(pathlib.Path(folder)))
    print(f"Read {len(table):,} synthetic prices.")

    training = windows(table, (INPUTS, TARGET), table["date"] < TEST_BEGINS).shuffled()
    model = keras.Sequential([keras.Input((HISTORY,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.Adam(0.02), "mse")
    model.fit(training.batch(64), epochs=10, shuffle=False, verbose=0)

    result = evaluate(model, table)
    print(result.groupby("asset").head(2).to_string(index=False))
    correlation = result["predicted"].corr(result["change"])
    print(f"{len(training):,} training and {len(result)} test windows")
    print(f"Correlation of predicted and real returns: {correlation:.2f}")


if __name__ == "__main__":
    main()
