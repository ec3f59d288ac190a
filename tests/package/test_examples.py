"""Each example runs, and its windows are those of a plain loop over its data."""

import collections
import contextlib
import io
import itertools
import pathlib
import re
import tempfile
from unittest import mock

import anomaly_scores
import audio_clips
import event_history
import forecast
import image_sequences
import keras
import lazy_grid
import multi_source_episodes
import nibabel
import numpy as np
import pandas as pd
import panel_forecast
import PIL.Image
import price_history
import quickstart
import scipy.io.wavfile
import tensorflow as tf
import token_windows
import video_clips
import volume_patches
import volume_slabs
import weather


class ExamplesTest(tf.test.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output_of(self, example):
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(io.StringIO()) as output,
        ):
            example.main()
        return output.getvalue()

    def test_quickstart(self):
        output = self.output_of(quickstart)
        rows = (weather.load()["origin"] == "JFK").sum()
        self.assertIn(f"{rows - 23:,} windows of shape (24, 3)", output)
        self.assertLen(re.findall(r"equal, and \d+ times", output), 2)

    def test_forecast(self):
        output = self.output_of(forecast)
        model_error, baseline_error = map(float, re.findall(r"([\d.]+) °F", output))
        self.assertLess(model_error, baseline_error)
        self.assertNotIn("Unknown", output)
        self.assertGreater(PIL.Image.open(self.folder / forecast.PLOT).width, 0)

        # With row numbers for temperatures, a target says where it came from.
        table = weather.load()
        table["temp"] = table.index.astype(float)
        is_training = table["time_hour"] < forecast.VALIDATION_BEGINS
        for period in (is_training, ~is_training):
            _, targets = (
                forecast.windows(table, period).batch(len(table)).get_single_element()
            )
            self.assertTrue(period[np.unique(targets).astype(int)].all())

    def test_panel_forecast(self):
        output = self.output_of(panel_forecast)
        model_error, naive_error = map(float, re.findall(r"([\d.]+) flights", output))
        self.assertLess(model_error, naive_error)
        self.assertIn("Forecast until 2014-01-07", output)
        self.assertGreater(PIL.Image.open(self.folder / panel_forecast.PLOT).width, 0)

        # With days since the cut for values, a target says where it came from.
        table = panel_forecast.load()
        table["scaled"] = (table["date"] - panel_forecast.CUT).dt.days
        training, backtest, _ = (
            windows.batch(len(windows)).get_single_element()
            for windows in panel_forecast.windows(table)
        )
        self.assertEqual(np.max(training[1]), -1)
        self.assertAllEqual(np.unique(backtest[1]), range(91))

    def test_anomaly_scores(self):
        table = anomaly_scores.load()
        windows, clean = anomaly_scores.windows(table)
        hours = anomaly_scores.HOURS
        self.assertFalse(
            np.append(table["is_fault"], False)[
                clean.positions(hours, outside=-1)
            ].any()
        )
        self.assertLess(len(clean), len(windows))
        values = windows.stitch(windows.batch(512), hours)
        self.assertAllClose(values, table[anomaly_scores.FIELDS].to_numpy())

        output = self.output_of(anomaly_scores)
        self.assertIn(f"Scored {len(table):,} of {len(table):,} rows", output)
        faulty, others = map(float, re.findall(r"\d+\.\d+", output))
        self.assertGreater(faulty, 5 * others)
        self.assertTrue((self.folder / anomaly_scores.PLOT).exists())

    def test_audio_clips(self):
        paths, labels = audio_clips.write_clips(self.folder)
        sounds = [scipy.io.wavfile.read(path)[1] for path in paths]
        self.assertGreater(len(set(map(len, sounds))), 3)
        crops, found = next(audio_clips.crops(paths, labels).as_numpy_iterator())
        self.assertEqual((crops.dtype, crops.shape[1]), (np.float32, audio_clips.RATE))
        for crop, label in zip(crops, found, strict=True):
            content = (crop * 2**15).astype(np.int16).tobytes()
            holders = [
                i for i, sound in enumerate(sounds) if content in sound.tobytes()
            ]
            self.assertEqual([labels[i] for i in holders], [label])
        whole = audio_clips.process(paths[-1], lambda frames: frames)
        self.assertAllClose(whole, sounds[-1] / 2**15)

        output = self.output_of(audio_clips)
        self.assertGreater(int(re.search(r"(\d+)%", output)[1]), 90)
        before, after = map(float, re.findall(r"0\.\d+", output))
        self.assertLess(after, before / 2)

    def test_event_history(self):
        flights = event_history.load()
        flights = flights[flights["tailnum"] < "N2"].reset_index(drop=True)
        # With each row's number for its code, a window names the rows that it reads.
        numbered = flights.assign(code=flights.index + 1)
        seen = []
        for training, validation in event_history.folds(numbered):
            held_out = validation.positions()
            inputs, _ = next(training.batch(len(flights)).as_numpy_iterator())
            read = np.append(
                inputs["codes"][inputs["is_real"]] - 1, training.positions()
            )
            self.assertEmpty(np.intersect1d(read, held_out))
            self.assertGreater(len(training), 0.9 * (len(flights) - len(held_out)))
            seen += held_out.tolist()
        self.assertCountEqual(seen, flights.index)

        for anchor, codes in zip(
            training.positions()[::500], inputs["codes"][::500], strict=True
        ):
            now = flights.iloc[anchor]
            same = flights[flights["tailnum"] == now["tailnum"]].sort_values(
                "time", kind="stable"
            )
            earlier = same.iloc[: same.index.get_loc(anchor)]
            recent = earlier[earlier["time"] >= now["time"] - pd.Timedelta(days=7)]
            self.assertAllEqual(codes[codes > 0] - 1, recent.index[-20:])

        with mock.patch.multiple(event_history, load=lambda: flights, FOLDS=2):
            score = float(self.output_of(event_history).split()[-1])
        self.assertGreater(score, 0.52)

    def test_token_windows(self):
        path = self.folder / "tokens.bin"
        token_windows.write_tokens(path)
        text = path.read_bytes()
        inputs, targets = next(token_windows.batches(path, 0).as_numpy_iterator())
        self.assertAllEqual(inputs[:, 1:], targets[:, :-1])
        for window in np.hstack([inputs, targets[:, -1:]]):
            self.assertIn(window.astype(np.uint16).tobytes(), text)

        losses = re.findall(r"\d\.\d\d", self.output_of(token_windows))
        keras.utils.set_random_seed(0)
        unbroken = token_windows.train(path, self.folder / "unbroken", 60)
        self.assertAllClose(
            list(map(float, losses)), np.take(unbroken, [0, 29, 30, 59]), atol=0.011
        )
        self.assertLess(unbroken[-1], unbroken[0] - 1)

    def test_video_clips(self):
        path = video_clips.write_videos(self.folder)
        videos = [
            np.stack([video_clips.make_frame(video, i) // 255 for i in range(length)])
            for video, length in enumerate(video_clips.VIDEO_LENGTHS)
        ]
        old = [
            batch.astype(np.uint8).tobytes()
            for batch in video_clips.tensorflow_1_batches(path)
        ]
        frames = np.concatenate(videos)
        self.assertTrue(
            sorted(old)
            == sorted([frames[i : i + 24].tobytes() for i in (0, 24, 48)] * 2)
        )
        expected = [video[i : i + 6] for video in videos for i in range(len(video) - 5)]
        for (inputs, targets), clip in zip(
            video_clips.clips(path), expected, strict=True
        ):
            self.assertAllEqual(inputs, clip[:4])
            self.assertAllEqual(targets, clip[4:])
        labelled = [
            (label, (clip // 255).tobytes())
            for clip, label in video_clips.labelled_clips().as_numpy_iterator()
        ]
        in_order = [
            (label, video[i : i + 6].tobytes())
            for label, video in enumerate(videos)
            for i in range(0, len(video) - 5, 3)
        ]
        self.assertTrue(labelled != in_order == sorted(labelled, key=in_order.index))
        losses = [
            float(x) for x in re.findall(r"loss ([\d.]+)", self.output_of(video_clips))
        ]
        self.assertLess(losses[-1], losses[0])

    def test_image_sequences(self):
        image_sequences.write_survey(self.folder)
        with mock.patch.object(PIL.Image, "open", wraps=PIL.Image.open) as opened:
            found = list(
                image_sequences.examples(self.folder).unbatch().as_numpy_iterator()
            )
        reads = collections.Counter(call.args[0] for call in opened.call_args_list)
        self.assertEqual(reads, {str(path): 1 for path in self.folder.glob("*/*.png")})

        def pixels(name, index, kind):
            return np.atleast_3d(
                PIL.Image.open(self.folder / name / f"{index:04}.{kind}.png")
            )

        # Every crop and flip of every window, by its bytes.
        origins, side = {}, image_sequences.CROP
        for name, (length, height, width) in image_sequences.SEQUENCES.items():
            for last in range(2, length):
                frames = np.stack(
                    [pixels(name, i, "image") for i in range(last - 2, last + 1)]
                )
                mask = pixels(name, last, "mask")
                for y, x, flip in itertools.product(
                    range(height - side + 1), range(width - side + 1), (1, -1)
                ):
                    crops = (
                        a[..., y : y + side, x : x + side, :][..., ::flip, :]
                        for a in (frames, mask)
                    )
                    origins[hash(tuple(crop.tobytes() for crop in crops))] = (
                        name,
                        last,
                    )
        self.assertCountEqual(
            [origins[hash((f.tobytes(), m.tobytes()))] for f, m in found],
            set(origins.values()),
        )
        self.assertIn(
            "frames (4, 3, 32, 32, 3), masks (4, 32, 32, 1)",
            self.output_of(image_sequences),
        )

    def test_volume_patches(self):
        image = volume_patches.load(1)["image"]
        self.assertAllClose(volume_patches.predict(lambda tiles: tiles, image), image)
        output = self.output_of(volume_patches)
        self.assertIn(str(image.shape), output)
        model, threshold = map(float, re.findall(r"\d\.\d\d", output))
        self.assertGreater(model, threshold + 0.2)
        self.assertTrue((self.folder / volume_patches.PLOT).exists())

    def test_lazy_grid(self):
        noisy = lazy_grid.write_store(self.folder)["noisy"]
        self.assertGreater(noisy.nbytes, lazy_grid.MEMORY)
        out = lazy_grid.new_array(self.folder / "out")
        lazy_grid.predict(lambda tiles: tiles, noisy, out)
        self.assertAllClose(out[...], noisy[...])
        sensor, model = map(float, re.findall(r"\d\.\d\d", self.output_of(lazy_grid)))
        self.assertLess(model, sensor / 2)

    def test_volume_slabs(self):
        volume_slabs.write_volumes(self.folder)
        slabs = volume_slabs.slabs(self.folder).as_numpy_iterator()
        stacked = volume_slabs.predict_volumes(self.folder)
        for index, depth in enumerate(volume_slabs.DEPTHS):
            scan, label = (
                nibabel.load(self.folder / f"{kind}_{index}.nii.gz").get_fdata()
                for kind in ("scan", "label")
            )
            padded = np.pad(scan.clip(-200, 400), [(0, 0), (0, 0), (1, 1)], "edge")
            for z in range(depth):
                slab, slice_label, _ = next(slabs)
                self.assertAllEqual(slab, padded[..., z : z + 3].transpose(2, 0, 1))
                self.assertAllEqual(slice_label, label[..., z])
                self.assertAllEqual(
                    stacked[index][0][..., z], volume_slabs.segment(slab[None])[0]
                )
            self.assertAllEqual(stacked[index][1], label)
        self.assertEmpty(list(slabs))
        self.assertIn("shape (48, 48, 16)", self.output_of(volume_slabs))

    def test_price_history(self):
        table = price_history.read_prices(price_history.write_prices(self.folder))
        begins, training, test = pd.Timestamp(price_history.TEST_BEGINS), [], []
        for asset, rows in table.groupby("asset"):
            dates, changes = list(rows["date"]), rows["change"].to_numpy()
            for i in range(10, len(rows)):
                window = changes[i - 10 : i + 1]
                if np.isnan(window).any() or np.diff(
                    dates[i - 10 : i + 1]
                ).max() > pd.Timedelta(days=3):
                    continue
                if dates[i] < begins:
                    training.append(window[-1])
                elif dates[i - 1] >= begins:
                    test.append((asset, dates[i], window[-1], window[-2]))

        shuffled = price_history.windows(
            table,
            (price_history.INPUTS, price_history.TARGET),
            table["date"] < begins,
        ).shuffled()
        self.assertCountEqual(
            [target for _, target in shuffled.as_numpy_iterator()], training
        )
        repeats_last = mock.Mock(predict_on_batch=lambda inputs: inputs[:, -1:])
        result = price_history.evaluate(repeats_last, table)[
            ["asset", "date", "change", "predicted"]
        ]
        self.assertEqual(list(result.itertuples(index=False, name=None)), test)
        self.assertIn(
            f"{len(training):,} training and {len(test)} test",
            self.output_of(price_history),
        )

    def test_multi_source_episodes(self):
        example, expected = multi_source_episodes, set()
        for source, (_, lengths) in enumerate(example.SOURCES.values()):
            for episode in example.make_episodes(source, lengths):
                states = np.pad(episode["state"], [(2, 0), (0, 0)], "edge")
                actions = np.pad(episode["action"], [(0, 3), (0, 0)])
                is_real = np.pad(np.ones(len(episode["state"]), bool), (2, 3))
                for i in range(len(episode["state"])):
                    parts = (
                        states[i : i + 3],
                        is_real[i : i + 3],
                        actions[i : i + 4],
                        is_real[i + 2 : i + 6],
                    )
                    expected.add((source, *(part.tobytes() for part in parts)))

        example.write_sources(self.folder)
        found = [
            (
                list(example.SOURCES).index(batch["robot"][i].decode()),
                *(
                    batch[name][i].tobytes()
                    for name in ("states", "state_mask", "actions", "action_mask")
                ),
            )
            for batch in itertools.islice(example.batches(self.folder), 20)
            for i in range(64)
        ]
        self.assertEqual(set(found), expected)
        self.assertAllClose(
            np.bincount([w[0] for w in found]) / len(found), [0.5, 0.3, 0.2], atol=0.05
        )
        self.assertIn("states: float32 (64, 3, 2)", self.output_of(example))
