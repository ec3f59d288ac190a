"""Forecasts six hours of temperature from the last 24, at three airports.

The data is from the Iowa Environmental Mesonet; see `weather.py`.
"""

import keras
import matplotlib.figure
import numpy as np
import pandas as pd
import weather

import tf_sliding as tfs

FIELDS = ["temp", "dewp", "humid"]
HISTORY, HORIZON = 24, 6
VALIDATION_BEGINS = "2013-10-15"
PLOT = "forecast.png"


def windows(table: pd.DataFrame, period: pd.Series) -> tfs.TableWindows:
    """Returns the (history, targets) whose anchor and targets all lie in `period`."""
    return tfs.from_table(
        table,
        (tfs.at(FIELDS, range(1 - HISTORY, 1)), tfs.at("temp", range(1, HORIZON + 1))),
        key="origin",
        time="time_hour",
        max_gap="1h",
        dropna=True,
    ).where(anchors=period, targets=period)


def build_model(training_rows: np.ndarray) -> keras.Model:
    """Returns a model that predicts the change from the last temperature."""
    history = keras.Input((HISTORY, len(FIELDS)))
    scale = keras.layers.Normalization(
        mean=training_rows.mean(0), variance=training_rows.var(0)
    )
    hidden = keras.layers.Dense(128, "relu")(keras.layers.Flatten()(scale(history)))
    model = keras.Model(
        history, history[:, -1, :1] + keras.layers.Dense(HORIZON)(hidden)
    )
    model.compile(keras.optimizers.Adam(3e-3), "mae")
    return model


def plot(truth: np.ndarray, forecast: np.ndarray) -> None:
    figure = matplotlib.figure.Figure(figsize=(9, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(truth[:240, -1], label="truth", color="0.3")
    axes.plot(
        forecast[:240, -1], label=f"forecast, {HORIZON} hours ahead", color="#e8710a"
    )
    axes.set(xlabel="validation window, about one an hour", ylabel="°F at Newark")
    axes.legend()
    figure.savefig(PLOT)


def main() -> None:
    keras.utils.set_random_seed(0)
    table = weather.load()
    is_training = table["time_hour"] < VALIDATION_BEGINS
    training = windows(table, is_training).shuffled()
    validation = windows(table, ~is_training)
    print(f"{len(training):,} training and {len(validation):,} validation windows")

    model = build_model(table.loc[is_training, FIELDS].dropna().to_numpy())
    model.fit(
        training.batch(128),
        validation_data=validation.batch(1024),
        epochs=12,
        shuffle=False,
    )

    history, truth = next(validation.batch(len(validation)).as_numpy_iterator())
    forecast = model.predict(history, verbose=0)
    guesses = {"the model": forecast, "repeating the last value": history[:, -1, :1]}
    for name, guess in guesses.items():
        print(f"Mean error of {name}: {np.abs(guess - truth).mean():.2f} °F")
    plot(truth, forecast)
    print(f"Saved {PLOT}")


if __name__ == "__main__":
    main()
