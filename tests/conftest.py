import gc

import hypothesis

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=32,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile(
    "thorough", hypothesis.settings.get_profile("seeded"), max_examples=2000
)
hypothesis.settings.register_profile(
    "brief", hypothesis.settings.get_profile("seeded"), max_examples=16
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # A helper of tf.test.TestCase, and no test.
    items[:] = [item for item in items if item.name != "test_session"]


def pytest_collection_finish():
    # Otherwise each full collection walks through all of TensorFlow and pandas.
    gc.freeze()
