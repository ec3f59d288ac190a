"""Trains an autoencoder on clean windows of the weather, and scores every hour.

The weather is real. The faults are not: `load` plants them, and labels them as such.
"""

import keras
import matplotlib.figure
import numpy as np
import pandas as pd
import weather

import tf_sliding as tfs

FIELDS, HOURS = ["temp", "dewp", "humid"], range(24)
PLOT = "anomaly_scores.png"


def load() -> pd.DataFrame:
    """Returns standardised weather, with a thermometer that now and then reads high."""
    table = weather.load().dropna(subset=FIELDS).reset_index(drop=True)
    table["time_hour"] = pd.to_datetime(table["time_hour"])
    table[FIELDS] = (table[FIELDS] - table[FIELDS].mean()) / table[FIELDS].std()
    table["is_fault"] = table.index % 2000 // 3 == 300  # Three hours in every 2,000.
    table.loc[table["is_fault"], "temp"] += 1.5
    return table


def windows(table: pd.DataFrame) -> tuple[tfs.TableWindows, tfs.TableWindows]:
    """Returns windows that reach every row, and those of them that hold no fault."""
    day = tfs.at(FIELDS, HOURS, pad="edge", dtype="float32")
    every = tfs.from_table(table, day, key="origin", time="time_hour", max_gap="1h")
    return every, every.where(rows=~table["is_fault"])


def build_model() -> keras.Model:
    shape = (len(HOURS), len(FIELDS))
    model = keras.Sequential(
        [
            keras.Input(shape),
            keras.layers.Flatten(),
            keras.layers.Dense(16),
            keras.layers.Dense(shape[0] * shape[1]),
            keras.layers.Reshape(shape),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "mse")
    return model


def plot(table: pd.DataFrame) -> None:
    rows = table[table["origin"] == "JFK"]
    figure = matplotlib.figure.Figure(figsize=(9, 5), layout="constrained")
    series, scores = figure.subplots(2, sharex=True)
    series.plot("time_hour", "temp", data=rows, color="0.3", linewidth=0.5)
    series.plot(
        "time_hour", "temp", "r.", data=rows[rows["is_fault"]], label="planted fault"
    )
    series.set(ylabel="temperature at JFK, standardised")
    series.legend()
    scores.plot("time_hour", "score", data=rows, color="#e8710a", linewidth=0.5)
    scores.set(ylabel="anomaly score")
    figure.savefig(PLOT)


def main() -> None:
    keras.utils.set_random_seed(0)
    table = load()
    every, clean = windows(table)
    model = build_model()
    training = clean.shuffled().batch(128).map(lambda day: (day, day))
    model.fit(training, epochs=3, shuffle=False, verbose=0)

    rebuilt = every.stitch(
        model.predict(every.batch(1024), verbose=0), HOURS, weights="hann"
    )
    table["score"] = np.square(table[FIELDS] - rebuilt).sum(axis=1, skipna=False)

    print(f"Scored {table['score'].count():,} of {len(table):,} rows.")
    means = table.groupby("is_fault")["score"].mean()
    print(
        f"Mean score of planted faults: {means[True]:.3f}, of the rest: "
        f"{means[False]:.3f}"
    )
    plot(table)
    print(f"Saved {PLOT}")


if __name__ == "__main__":
    main()
